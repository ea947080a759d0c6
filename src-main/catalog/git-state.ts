import { existsSync, lstatSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import type { GitState } from '../record/record.ts'
import { realPath, unlessMissing } from '../system/files.ts'
import { askGit } from '../system/git.ts'
import type { Brief } from '../views/brief.ts'
import type { Baton } from './baton.ts'

/** The tolerance between a file's modification time and the time of its edit in a transcript. */
const slackMs = 5000

type Place = Pick<Brief, 'id' | 'cwd' | 'filesChanged'> & {
  /** The other sessions of its chain, whose files are its own too. */
  chain?: string[]
}

const editsOf = ({ catalog }: Baton, { id, chain = [] }: Place): ReturnType<Baton['catalog']['edits']> =>
  [id, ...chain].flatMap((one) => catalog.edits({ id: one }))

interface Checkout extends Omit<GitState, 'dirty'> {
  /** Each dirty file, and the earliest time at which a session can have made it so. */
  dirty: { file: string; since: number }[]
}

function readCheckout({ machine }: Baton, cwd: string): Checkout {
  const git = (...args: string[]): string | undefined => (existsSync(cwd) ? askGit(machine, cwd, ...args) : undefined)
  const root = git('rev-parse', '--show-toplevel')
  if (!root) return { branch: null, head: null, dirty: [] }
  const lines =
    git('status', '--porcelain=v2', '--branch', '-z', '--no-renames', '--untracked-files=all')?.split('\0') ?? []
  const header = (name: string): string | null =>
    lines
      .find((line) => line.startsWith(`# branch.${name} `) && !/ \((?:initial|detached)\)$/.test(line))
      ?.split(' ')[2] ?? null
  let committedAt: number | undefined
  const dirty = lines.flatMap((line) => {
    const path = /^(?:\? |1 (?:\S+ ){7}|u (?:\S+ ){9})(.+)$/s.exec(line)?.[1]
    if (!path) return []
    const file = join(realPath(root), path)
    const changedAt = unlessMissing(() => lstatSync(file))?.mtimeMs
    if (changedAt === undefined) committedAt ??= 1000 * Number(git('log', '-1', '--format=%ct') ?? 0)
    return { file, since: (changedAt ?? committedAt ?? 0) - slackMs }
  })
  return { branch: header('head'), head: header('oid'), dirty }
}

const nameOf = (file: string): string => realPath(file).normalize('NFC')

function ownFiles(baton: Baton, place: Place): Set<string> {
  const { cwd, filesChanged } = place
  const files = [
    ...editsOf(baton, place).flatMap((edits) => edits.files),
    ...filesChanged.map((file) => join(cwd, file)),
  ]
  return new Set(files.map(nameOf))
}

function part(baton: Baton, place: Place, { branch, head, dirty }: Checkout): GitState {
  const parted: GitState['dirty'] = { own: [], others: [], unknown: [] }
  if (dirty.length === 0) return { branch, head, dirty: parted }
  const own = ownFiles(baton, place)
  const ownUpdatedAt = Math.max(...editsOf(baton, place).map(({ updatedAt }) => updatedAt))
  const editors = new Map<string, { session: string; updatedAt: number }>()
  const since = dirty.reduce((least, one) => Math.min(least, one.since), Number.POSITIVE_INFINITY)
  const names = new Set(dirty.map(({ file }) => file.slice(file.lastIndexOf(sep)).normalize('NFC')))
  for (const { session, updatedAt, files } of baton.catalog.edits({ since }).reverse()) {
    if (session === place.id || place.chain?.includes(session)) continue
    for (const file of files)
      if (names.has(file.slice(file.lastIndexOf(sep)).normalize('NFC')))
        editors.set(nameOf(file), { session, updatedAt })
  }
  const folder = realPath(place.cwd)
  for (const { file, since: earliest } of dirty) {
    const path = relative(folder, file).split(sep).join('/')
    const editor = editors.get(nameOf(file))
    const other = editor && editor.updatedAt >= earliest
    // A file that both sessions edited counts as this one's, unless it changed after this session stopped.
    if (own.has(nameOf(file)) && (!other || ownUpdatedAt >= earliest)) parted.own.push(path)
    else if (other) parted.others.push({ path, session: editor.session })
    else parted.unknown.push(path)
  }
  return { branch, head, dirty: parted }
}

/** The session's folder as git sees it now. Other sessions are known as of the catalog's last refresh. */
export function readGitState(baton: Baton, place: Place): GitState {
  return part(baton, place, readCheckout(baton, place.cwd))
}

/** The same, after reading the sessions that may explain a dirty file: those that were written since it changed. */
export async function readFreshGitState(baton: Baton, place: Place): Promise<GitState> {
  const checkout = readCheckout(baton, place.cwd)
  const own = checkout.dirty.length > 0 ? ownFiles(baton, place) : new Set()
  const times = checkout.dirty.filter(({ file }) => !own.has(nameOf(file))).map(({ since }) => since)
  if (times.length > 0 && !baton.catalog.indexing)
    await baton.catalog.refresh({ since: times.reduce((a, b) => Math.min(a, b)) })
  return part(baton, place, checkout)
}
