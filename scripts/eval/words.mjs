// Counts how much of what was said reaches a packet.
import { oneLine } from '../../src-main/system/text.ts'
import { TypedText } from '../../src-main/views/shorten.ts'

/** A shorter line, such as a code fence, would be found by chance. */
const shortestLine = 20

/** Without the marks that a packet adds to quoted text. */
const plain = (text) => oneLine(text.replace(/^>+ ?/gm, '').replace(/[\\>]/g, ''))

/** The agent's lines, and the person's sentences that forbid something. Each counts once. */
export function linesSaid(entries) {
  const replies = entries.filter(({ type }) => type === 'reply')
  const typed = entries.filter(({ type, kind }) => type === 'instruction' && kind !== 'plan' && kind !== 'shell')
  const lines = replies.flatMap(({ text }) => text.split('\n').map(plain))
  return {
    lines: [...new Set(lines.filter(({ length }) => length >= shortestLine))],
    prohibitions: [...new Set(typed.flatMap(({ text }) => new TypedText(text).prohibitions.map(plain)))],
  }
}

export function countArrived(said, packet) {
  const text = plain(packet)
  const counts = (all) => ({ all: all.length, arrived: all.filter((line) => text.includes(line)).length })
  return { lines: counts(said.lines), prohibitions: counts(said.prohibitions) }
}

export function shareArrived(rows) {
  const share = (kind) => {
    const [arrived, all] = ['arrived', 'all'].map((side) => rows.reduce((total, row) => total + row[kind][side], 0))
    return all > 0 ? `${((100 * arrived) / all).toFixed(1)}% of ${all}` : 'none'
  }
  return { "agent's lines": share('lines'), prohibitions: share('prohibitions') }
}
