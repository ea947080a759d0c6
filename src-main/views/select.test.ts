import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { inPasses, Selection, whole } from './select.ts'
import { startAndEnd, TypedText } from './shorten.ts'

const piece = fc.constantFrom(
  'Some words. ',
  '日本語。',
  '🛒',
  '\n',
  'Do not push. ',
  '12:00:01 INFO up\n',
  'x'.repeat(300),
)
const text = fc.array(piece, { minLength: 1, maxLength: 40 }).map((pieces) => pieces.join(''))

test('a selection fits its room, and cuts nothing while something of a later round stays', () => {
  const rounds = fc.array(fc.array(text, { minLength: 1, maxLength: 5 }), { minLength: 1, maxLength: 4 })
  const property = fc.property(rounds, fc.integer({ min: 0, max: 9000 }), (texts, room) => {
    const groups = texts.map((some, round) =>
      some.map((one) => ({
        headings: [`\n## ${round}`],
        length: one.length,
        render: (length) => startAndEnd(one, length),
      })),
    )
    const selection = new Selection(
      groups.map((group) => [{ wants: inPasses(group, 100, whole) }]),
      room,
    )
    const shown = selection.text(groups.flat())
    expect(shown.length).toBeLessThanOrEqual(room)
    expect(shown.isWellFormed()).toBe(true)
    const last = groups.findLastIndex((group) => group.some((passage) => selection.has(passage)))
    expect(selection.isWhole(groups.slice(0, Math.max(0, last)).flat())).toBe(true)
  })
  fc.assert(property, { seed: 11, numRuns: 300 })
})

test('each piece of a shortened instruction is one stretch of it, in order, with a gap between any two', () => {
  const property = fc.property(text, fc.integer({ min: 60, max: 1500 }), (typed, length) => {
    const pieces = new TypedText(typed).within(length)
    let from = 0
    for (const [index, one] of pieces.entries()) {
      if (one === undefined) continue
      expect(pieces[index + 1]).toBeUndefined()
      from = typed.indexOf(one.replace(/…$/, ''), from)
      expect(from).toBeGreaterThanOrEqual(0)
    }
  })
  fc.assert(property, { seed: 11, numRuns: 300 })
})
