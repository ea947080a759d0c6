import { hash } from 'node:crypto'
import { expect, test } from 'vitest'
import { UuidTable } from './uuid-table.ts'

const digits = (number, length) => number.toString(16).padStart(length, '0')

// Two uuids with one hash would cost a record, which would pass for a repeat.
test.each([
  ['random', (number) => hash('md5', String(number)).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')],
  ['counted at the end', (number) => `00000000-0000-4000-8000-${digits(number, 12)}`],
  ['counted at the start', (number) => `${digits(number, 8)}-0000-4000-8000-000000000000`],
  ['short', (number) => `u${number}`],
])('200,000 uuids that are %s stay apart, also when saved and restored', (_name, uuidOf) => {
  const uuids = Array.from({ length: 200_000 }, (_, number) => uuidOf(number))
  let table = new UuidTable()
  const repeats = uuids.filter((uuid, index) => {
    if (index === 100_000) table = new UuidTable(table.save())
    const isKnown = table.get(uuid) !== undefined
    table.set(uuid, index + 1)
    return isKnown
  })
  expect(repeats).toEqual([])
  expect(uuids.filter((uuid, index) => table.get(uuid) !== index + 1)).toEqual([])
})
