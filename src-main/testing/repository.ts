import { chmodSync, existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { foldersAbove } from '../git/tree.ts'
import { filesOf } from './work.ts'

/** A filter that works as Git LFS does: the commit holds a pointer, and only this home has the content. */
export function addLfs(home) {
  mkdirSync(join(home.folder, 'lfs'))
  const clean = 'f=$(mktemp); cat >$f; h=$(cksum <$f | tr -d " "); mv $f $HOME/lfs/$h; echo "oid $h"'
  for (const [key, value] of [
    ['clean', clean],
    ['smudge', 'read o h; cat $HOME/lfs/$h'],
    ['required', 'true'],
  ]) {
    home.git(home.folder, 'config', '--global', `filter.lfs.${key}`, value)
  }
}

/** What a person or an agent does in a checkout. Git may refuse a step, as it would refuse them. */
export function checkoutAt(home, cwd) {
  function git(...args) {
    try {
      return home.git(cwd, ...args)
    } catch {
      return undefined
    }
  }
  const kindOf = (path) => lstatSync(join(cwd, path), { throwIfNoEntry: false })
  function remove(path) {
    for (const folder of foldersAbove(path)) if (kindOf(folder)?.isDirectory() === false) rmSync(join(cwd, folder))
    rmSync(join(cwd, path), { recursive: true, force: true })
  }
  function write(path, text = 'new\n') {
    if (!foldersAbove(path).every((folder) => kindOf(folder)?.isDirectory() ?? true) || !kindOf(path)?.isFile())
      remove(path)
    home.write(join(cwd, path), git('config', 'core.autocrlf') === 'true' ? text.replaceAll('\n', '\r\n') : text)
  }
  function commit(path, text) {
    write(path, text)
    git('add', '-A')
    git('commit', '-qm', `Change ${path}`)
  }
  const hiding = (flag) => (path, text) => {
    git('update-index', flag, path)
    write(path, text)
  }
  /** Two lines of history that both change `a`. */
  function diverge() {
    git('switch', '-qc', 'topic')
    commit('a', 'topic\n')
    commit('precious', 'topic\n')
    git('switch', '-q', 'main')
    commit('a', 'main\n')
  }
  const verbs = {
    write,
    remove,
    commit,
    stage(path, text) {
      write(path, text)
      git('add', '-f', path)
    },
    stageAll: () => git('add', '-A'),
    untrack: (path) => git('rm', '-qr', '--cached', path),
    intend(path, text) {
      write(path, text)
      git('add', '-N', path)
    },
    chmod(path) {
      if (existsSync(join(cwd, path)) && kindOf(path).isFile()) chmodSync(join(cwd, path), 0o755)
    },
    stageChmod: (path) => git('update-index', '--chmod=+x', path),
    link(path, text) {
      remove(path)
      mkdirSync(dirname(join(cwd, path)), { recursive: true })
      symlinkSync(text ? 'README.md' : '/etc/hostname', join(cwd, path))
    },
    assumeUnchanged: hiding('--assume-unchanged'),
    skipWorktree: hiding('--skip-worktree'),
    merge() {
      diverge()
      git('merge', 'topic')
    },
    rebase() {
      diverge()
      git('rebase', 'main', 'topic')
    },
    sparse: () => git('sparse-checkout', 'set', 'dir'),
    noFileMode: () => git('config', 'core.fileMode', 'false'),
    autocrlf: () => git('config', 'core.autocrlf', 'true'),
  }
  return {
    home,
    cwd,
    git,
    ...verbs,
    do: (steps) => steps.forEach(({ verb, path, text }) => void verbs[verb](path, text)),
  }
}

/** A checkout path by path, as git's own commands and the disk show it. */
export function stateOf(home, cwd) {
  const list = (...args) =>
    home
      .git(cwd, ...args, '-z')
      .split('\0')
      .filter(Boolean)
  const details = home.git(cwd, 'ls-files', '--debug').matchAll(/^(\S.*)\n(?: .*\n){4}.*flags: (\w+)/gm)
  const intended = [...details].flatMap(([, path, bits]) => (Number.parseInt(bits, 16) & 0x20000000 ? path : []))
  const [index, flags] = [{}, {}]
  for (const entry of list('ls-files', '--stage', '-v')) {
    const [info, path] = entry.split('\t')
    index[path] = intended.includes(path) ? 'intended' : `${index[path] ?? ''}${info.slice(2)};`
    flags[path] = info[0]
  }
  return {
    files: filesOf(cwd),
    index,
    flags,
    head: home.git(cwd, 'rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'),
    branches: home.git(cwd, 'for-each-ref', '--format=%(refname) %(objectname) %(worktreepath)', 'refs/heads'),
  }
}
