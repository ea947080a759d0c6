import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { withScratch } from '../../chunks/chunks.ts'
import { Git } from '../../git/git.ts'
import { modeOf, readTree } from '../../git/status.ts'
import { writeIn } from '../../git/tree.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { redact } from '../../system/secrets/redact.ts'
import { locateFolder } from '../../system/worktree.ts'
import type { Change } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import { Bodies, type Source } from '../sources.ts'
import { captureChanges } from './changes.ts'
import { withLf } from './line-ends.ts'
import { type LeftOut, omittedFrom } from './omitted.ts'

const maxFiles = 100
const maxFileBytes = 256 * 1024
const maxPatchLength = 2 ** 21

/** Uncommitted work for a person to read. */
export interface WorkDiff {
  /** As `git diff` writes it, redacted. */
  patch: string
  files: number
  /** Changed files that the patch leaves out. */
  notShown: string[]
  omitted: LeftOut[]
}

type Files = ReadonlyMap<string, Pick<Source, 'bytes' | 'read'>>

/** Lays out each file as the commit has it and as it is now, and lets git compare the two folders. */
async function compare(
  git: Git,
  head: string | null,
  changes: Change[],
  files: Files,
  scratch: string,
): Promise<Omit<WorkDiff, 'omitted'>> {
  const tree = await readTree(git, head)
  const [before, after] = [join(scratch, 'a'), join(scratch, 'b')]
  for (const folder of [before, after]) mkdirSync(folder)
  const notShown: string[] = []
  for (const [index, { path, file, crlf }] of changes.entries()) {
    const now = files.get(`work/${path}`)
    if (index >= maxFiles || file === 'omitted' || (now?.bytes ?? 0) > maxFileBytes) {
      notShown.push(path)
      continue
    }
    const [gitMode, object] = tree.get(path)?.split(' ') ?? []
    const mode = modeOf(gitMode)
    // A link is shown as the text of its target.
    if (mode && object)
      await writeIn(before, path, mode === 'link' ? 'file' : mode, git.stream(['cat-file', 'blob', object]))
    if (file && now) await writeIn(after, path, file === 'link' ? 'file' : file, crlf ? withLf(now.read()) : now.read())
  }
  const flags = ['--no-index', '--no-prefix', '--no-color', '--no-ext-diff', '--no-textconv', '--no-renames']
  const plain = new Git(git.machine, scratch).withEnv({ GIT_CONFIG_PARAMETERS: "'core.quotepath=false'" })
  const whole = await plain.run(['diff', ...flags, 'a', 'b'])
  const patch = whole
    .slice(0, maxPatchLength)
    .replace(/^diff --git ("?)[ab]\/(.*) \1[ab]\/\2$/gm, 'diff --git $1a/$2 $1b/$2')
  return { patch: redact(patch), files: changes.length, notShown }
}

/** Of a folder as it is now. */
export function diffOfFolder(machine: Machine, cwd: string, written: string[]): Promise<WorkDiff> {
  return withScratch(machine, async (scratch) => {
    if (!existsSync(cwd)) return { patch: '', files: 0, notShown: [], omitted: [] }
    const capture = await captureChanges(machine, {
      cwd,
      written,
      bodies: new Bodies(scratch, machine.now()),
    })
    const files = new Map(capture.sources.map((source) => [source.path, source]))
    return {
      ...(await compare(capture.git, capture.status?.head ?? null, capture.changes, files, scratch)),
      omitted: omittedFrom(capture),
    }
  })
}

/** Of a checkpoint. Where `cwd` lacks the commit that it rests on, the files are only named. */
export function diffOfSnapshot(
  machine: Machine,
  { manifest, read }: Snapshot,
  cwd: string | undefined,
): Promise<WorkDiff> {
  const changes = manifest.work?.changes ?? []
  const siblings = manifest.work?.siblings ?? []
  const head = manifest.work?.git?.head ?? null
  const git = new Git(machine, locateFolder(machine, cwd ?? dataFolder(machine)).worktree)
  const files = new Map(manifest.files.map(({ path, bytes }) => [path, { bytes, read: () => read(path) }]))
  const elsewhere = siblings.flatMap(({ root, changes }) => changes.map(({ path }) => `${root}/${path}`))
  const named = { patch: '', files: changes.length, notShown: changes.map(({ path }) => path) }
  return withScratch(machine, async (scratch) => {
    const shown = head && !git.has(head) ? named : await compare(git, head, changes, files, scratch)
    return { ...shown, notShown: [...shown.notShown, ...elsewhere], omitted: omittedFrom(manifest.work) }
  })
}
