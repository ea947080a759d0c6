import type { HandoffPassages } from '../views/packet/source.ts'
import { escapeUntrusted, inLine, line, quotePerson } from '../views/quoting.ts'
import type { Passage } from '../views/select.ts'
import { TypedText } from '../views/shorten.ts'
import type { Handoff } from './handoff.ts'
import { constraintLines, documentLines, earlierLines, type HandoffLine, headSentences } from './render.ts'

const takenOut = "The person took these out of Baton's draft, so do not rely on them where this packet repeats them"
const accepted = "(an agent's words, which the person accepted)"

function settledPassage(label: string, { text, ownWords }: { text: string; ownWords: boolean }): Passage {
  const typed = new TypedText(text)
  return {
    headings: ['\n\n## What the person set for this work'],
    length: text.length,
    render: (length) =>
      `${label}: ${ownWords ? quotePerson(typed.within(length)) : `${accepted} ${inLine(text, length)}`}`,
  }
}

const writtenIn = ({ wording }: HandoffLine): string[] =>
  wording.flatMap((part) => (typeof part === 'string' ? [] : part.written))

export function writtenFor(handoff: Handoff): HandoffPassages {
  const { original, current, proposed, constraints, typed, drafted, removed, author, document } = handoff
  const top = '\n\n## Handoff'
  const passageOf = (one: HandoffLine): HandoffPassages['lines'][number] => ({
    rank: one.rank,
    byPerson: writtenIn(one).some((text) => typed.includes(text)),
    // A line without a heading gets an empty one, to part it from the list above.
    headings: [top, one.heading ? `\n${inLine(one.heading, 200)}:` : ''],
    length: Math.max(...one.wording.map((part) => (typeof part === 'string' ? part : part.written).length)),
    render(length) {
      const parts = one.wording.map((part) => {
        const text = typeof part === 'string' ? part : part.written
        if (typeof part !== 'string' && typed.includes(text)) return quotePerson(new TypedText(text).within(length))
        return text.length > length ? inLine(text, length) : escapeUntrusted(text).replace(/\s+/g, ' ')
      })
      return `${one.heading ? '- ' : ''}${parts.join('')}`
    },
  })
  const isWritten = (one: HandoffLine): boolean =>
    writtenIn(one).some((text) => !drafted.includes(text)) ||
    (writtenIn(one).length === 0 &&
      document.disposition !== 'continuable' &&
      one.wording[0] === `Disposition: ${document.disposition}`)
  const own = author === 'record' ? [] : documentLines(handoff).filter(isWritten)
  const head = author === 'record' ? [] : headSentences(handoff)
  const proposal = proposed
    ? [`Proposed by ${proposed.from} as the objective, and not confirmed by the person: ${proposed.text}`]
    : []
  const isChanged = current?.text !== original?.text
  return {
    settled: [
      ...(original?.decidedAt ? [settledPassage(isChanged ? 'Original objective' : 'Objective', original)] : []),
      ...(current && isChanged ? [settledPassage('Current objective', current)] : []),
      ...constraints
        .filter(({ pinned }) => pinned)
        .map((constraint) => settledPassage('Pinned constraint', constraint)),
    ],
    lines: [
      ...head.map((text) => ({ ...line([top], () => inLine(text, 600)), rank: 0, byPerson: false })),
      ...[
        ...proposal.map((text) => ({ rank: 3, wording: [text] })),
        ...constraintLines(handoff),
        ...own,
        ...removed.map((text) => ({ rank: 2, heading: takenOut, wording: [text] })),
        ...earlierLines(handoff),
      ].map(passageOf),
    ],
    hasNextAction:
      document.disposition === 'complete' ||
      (author !== 'record' && (document.next ? !drafted.includes(document.next.text) : removed.length > 0)),
  }
}
