import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Chunks } from '../chunks/chunks.ts'
import { writeIn } from '../git/tree.ts'
import { makePrivateFolder, unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { listUnder } from '../system/text.ts'
import { type CheckoutState, compareCheckout, holdsMore, revertCheckout } from './checkouts.ts'
import type { Edits } from './entries.ts'
import { compareFile, type FileEdit, fileOf, revertFiles } from './files.ts'
import { compareRows, revertRows } from './rows.ts'

export interface UndoneEntry {
  /** Files, branches or a whole worktree that changed since, and so were left as they are. */
  kept: string[]
  /** A folder with what those files held before. */
  earlierCopies: string | null
  /** How many files went back. */
  files: number
}

/** Empty where everything went back. */
export function describeUndone({ kept, earlierCopies }: UndoneEntry): string {
  const copies = earlierCopies ? [`What those files held before is in ${earlierCopies}.`] : []
  return [...listUnder('Changed since, so left as they are:', kept), ...copies].join('\n')
}

export function clearStaged({ files }: Edits): void {
  for (const { staged } of files) unlessMissing(() => rmSync(staged))
}

async function saveCopies(machine: Machine, chunks: Chunks, id: string, edits: FileEdit[]): Promise<string | null> {
  const folder = join(dataFolder(machine), 'checkpoints', 'undone', id)
  const names = new Set<string>()
  for (const { path, before } of edits) {
    if (!before) continue
    // Two checkouts can have the same path.
    const name = names.has(path) ? `${path}.${names.size}` : path
    names.add(name)
    makePrivateFolder(folder)
    await writeIn(folder, name, before.mode, chunks.read(before.chunks), 0o600)
  }
  return names.size > 0 ? folder : null
}

/**
 * Reverts edits, however far they got. There is one rule for conflicts: a file that has changed since is the person's.
 * It stays, is reported, and its earlier content is saved aside. Files for which `isSaved` is true are reverted
 * regardless.
 */
export async function revert(
  machine: Machine,
  chunks: Chunks,
  id: string,
  edits: Edits,
  isSaved: (edit: Pick<FileEdit, 'role'>) => boolean = () => false,
): Promise<UndoneEntry> {
  clearStaged(edits)
  const states: CheckoutState[] = []
  for (const checkout of edits.checkouts) states.push(await compareCheckout(machine, checkout))
  const going: FileEdit[] = []
  const staying: FileEdit[] = []
  for (const edit of edits.files) {
    const checkout = states.find((state) => state.edit.root === edit.root)
    const file = await compareFile(chunks, edit)
    if (file === 'before') continue
    const changed = file === 'changed' || checkout?.movedOn || checkout?.restaged.has(edit.path)
    ;(changed && !isSaved(edit) ? staying : going).push(edit)
  }

  // A new worktree is removed whole or kept whole. One that never reached the staged state cannot hold the person's
  // work.
  const made = new Set(edits.checkouts.flatMap(({ root, worktree }) => (worktree ? root : [])))
  const used = new Set<string>()
  for (const { edit, movedOn, restaged } of states.filter(({ edit }) => edit.worktree)) {
    const paths = edits.files.flatMap(({ root, path }) => (root === edit.root ? path : []))
    const changed = movedOn || restaged.size > 0 || staying.some(({ root }) => root === edit.root)
    if (edit.staged && (changed || (await holdsMore(machine, edit, paths)))) used.add(edit.root)
  }
  const inPlace = ({ root }: FileEdit): boolean => !made.has(root)
  const blocked = await revertFiles(chunks, going.filter(inPlace), edits.folders)
  const left = [...staying.filter(inPlace), ...blocked]
  const isInTree = ({ root }: FileEdit): boolean => states.some(({ edit }) => edit.root === root)
  const kept = [...used, ...left.map((edit) => (isInTree(edit) ? edit.path : fileOf(edit)))]
  for (const state of states.filter(({ edit }) => !used.has(edit.root))) {
    if (state.movedOn) kept.push(`the commit and index of ${state.edit.root}`)
    else kept.push(...state.restaged, ...(await revertCheckout(machine, chunks, state)))
  }
  let files = going.filter(({ root }) => !used.has(root)).length - blocked.length
  const rows = edits.rows && (await compareRows(edits.rows))
  if (rows === 'changed' && !isSaved({ role: 'transcript' })) kept.push(`session ${edits.rows?.id}`)
  else if (edits.rows && rows !== 'before') {
    await revertRows(chunks, edits.rows)
    files++
  }
  return { kept: [...new Set(kept)], earlierCopies: await saveCopies(machine, chunks, id, left), files }
}
