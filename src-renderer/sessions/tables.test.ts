import { expect, test } from 'vitest'
import { splitTables } from './tables.ts'

test('a table is parted from the text around it, and loses no cell', () => {
  expect(splitTables('Results:\n| Test | ms |\r\n|---|--:|\n| a \\| b | 1 |\n| c | 2 | extra |\n\nDone.')).toEqual([
    'Results:',
    {
      head: ['Test', 'ms'],
      alignments: ['left', 'right'],
      rows: [
        ['a | b', '1'],
        ['c', '2 | extra'],
      ],
    },
    '\nDone.',
  ])
})

test.each(['ls | wc\nps | head', 'a | b\n---', '| a | b |\n|---|'])('%j is no table', (text) => {
  expect(splitTables(text)).toEqual([text])
})
