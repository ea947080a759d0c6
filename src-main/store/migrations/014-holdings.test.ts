import Database from 'better-sqlite3'
import { expect, test } from 'vitest'
import { holdings } from './014-holdings.ts'

test('an arrival that a release stored keeps its claims under the new name', () => {
  const database = new Database(':memory:').exec('CREATE TABLE reliefs (arrival TEXT)')
  const seat = { instance: 'coder#ab12', claims: [{ target: 'src' }] }
  for (const arrival of [JSON.stringify({ from: 'desk', seat }), '{"seat":null}', null])
    database.prepare('INSERT INTO reliefs VALUES (?)').run(arrival)
  const stored = database.exec(holdings).prepare('SELECT arrival FROM reliefs').pluck().all()
  expect(stored.map((text) => JSON.parse(text))).toEqual([{ from: 'desk', holdings: seat }, { holdings: null }, null])
})
