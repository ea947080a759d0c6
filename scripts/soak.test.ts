// The short form of `npm run soak`.
import { expect, test, vi } from 'vitest'
import { crowd } from './soak/crowd.mjs'
import { faults, underFault } from './soak/damage.mjs'
import { killRepeatedly } from './soak/kills.mjs'
import { scenes } from './soak/scenes.mjs'
import { textStaysText } from './soak/text.mjs'

const seed = 1
// Several parts run at once, beside the other test files.
vi.setConfig({ testTimeout: 600_000 })

test.concurrent.each(Object.keys(scenes))('a kill in %s loses nothing', async (name) => {
  expect(await killRepeatedly(name, { seed, kills: 1 })).toMatchObject({ kills: 1 })
})

test('sixteen processes claim, message and relieve at once', async () => {
  expect(await crowd({ seed, turns: 1 })).toMatchObject({ messages: 5 })
})

test.concurrent.each(Object.keys(faults))('with %s, a command works or names the cause', async (name) => {
  expect(await underFault(name, { seed, sample: 2, stride: 60 })).toMatchObject({ commands: 2 })
})

test.concurrent.each(['text', 'json'])('hostile text stays text in %s output, shells and CSV', async (form) => {
  expect((await textStaysText(form, { seed, oneIn: 6 })).quoting).toBeGreaterThan(0)
})
