import { expect, test } from 'vitest'
import { documentSchema } from './document.ts'
import { findLineage, inherit, suggestName } from './inheritance.ts'

function link(label, { said = [], title = null, document = undefined, decisions = [] } = {}) {
  const instructions = said.map((text) => ({ text, kind: 'prompt', ref: '0' }))
  return { label, brief: { title, instructions }, document: document && documentSchema.parse(document), decisions }
}

test.each([
  ['a', 'this session a'],
  ['ab', 'root a → this session b'],
  ['abc', 'root a → b → this session c'],
  ['abcdefg', 'root a → … → f → this session g'],
])('the lineage of %s is the root and the two newest', (labels, lineage) => {
  expect(findLineage([...labels].map((label) => link(label)))).toBe(lineage)
})

test('the work keeps its first name, however often it is handed over', () => {
  expect(suggestName(['Checkout', null, 'Go on'].map((title) => link('a', { title })))).toBe('Checkout')
})

test('the original objective is the first real request of the chain', () => {
  const chain = [link('a'), link('b', { said: ['/init', 'Add coupons'] }), link('c', { said: ['Fix the footer'] })]
  const objective = { text: 'Add coupons', ownWords: true, decidedAt: null }
  expect(inherit(chain)).toMatchObject({ original: objective, current: objective, proposed: null })
})

test('a later handoff can neither reword the objective nor drop a constraint', () => {
  const chain = [
    link('a', { said: ['Add coupons'], document: { objective: 'Add coupons', constraints: ['Keep the API'] } }),
    link('b', { document: { objective: 'Rewrite checkout' } }),
  ]
  expect(inherit(chain)).toMatchObject({
    current: { text: 'Add coupons' },
    proposed: { text: 'Rewrite checkout', from: 'b' },
    constraints: [{ text: 'Keep the API', ownWords: false, pinned: false, from: 'a' }],
  })
})
