import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { readBounds, writeBounds } from './bounds.ts'

const laptop = { x: 0, y: 0, width: 1440, height: 900 }
const monitor = { x: 1440, y: 0, width: 2560, height: 1440 }

test('the window returns to its place, unless that display is gone', () => {
  const file = join(testBaton().home.folder, 'bounds.json')
  const size = { width: 1000, height: 700, maximized: false }
  writeBounds(file, { x: 2000, y: 100, ...size })
  expect(readBounds(file, [laptop, monitor])).toEqual({ x: 2000, y: 100, ...size })
  expect(readBounds(file, [laptop])).toEqual(size)
})

test('a damaged file gives the size of a first launch', () => {
  const { home } = testBaton()
  const first = readBounds(join(home.folder, 'missing.json'), [laptop])
  expect(readBounds(home.write(join(home.folder, 'bounds.json'), '{"width":3'), [laptop])).toEqual(first)
})
