// Cuts a real session in the middle of its work.
import { readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { addressOf, inputOf, namesFromMemory } from './names.mjs'

const callsAfterCut = 30
const leastNames = 5

/** Every entry of the main agent, with tool input and output. */
export async function readEntries({ catalog }, file) {
  const session = await catalog.find(file, '/')
  const range = { at: 'start', before: 0, after: Number.MAX_SAFE_INTEGER, detail: true }
  const { entries } = await catalog.excerpt(session, range)
  return { session, entries }
}

const isOwn = ({ by, abandoned }) => !by && !abandoned

/** Writes the first part of a session's lines to `folder`. Gives nothing if too little follows the cut. */
export async function cutSession(baton, file, entries, share, folder) {
  const lines = readFileSync(file, 'utf8').split('\n')
  const cutFile = join(folder, basename(file))
  writeFileSync(cutFile, `${lines.slice(0, Math.floor(lines.length * share)).join('\n')}\n`)
  const before = (await readEntries(baton, cutFile)).entries
  const after = entries.slice(before.length).filter(isOwn)
  const calls = (some) => some.filter(({ type }) => type === 'call').length
  if (calls(before) < callsAfterCut || calls(after) < callsAfterCut) return undefined
  // A result that came after the cut was shown to the agent then.
  const late = before.flatMap(({ type, output }, index) =>
    type === 'call' && output === undefined ? { type: 'notice', text: entries[index]?.output ?? '' } : [],
  )
  const used = (read) => namesFromMemory(before.filter(isOwn), [...late, ...after], callsAfterCut, read)
  const names = { all: used(inputOf), addressed: used(addressOf) }
  return names.all.size < leastNames ? undefined : { file: cutFile, before: before.filter(isOwn), names }
}
