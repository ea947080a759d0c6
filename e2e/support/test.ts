import { writeFileSync } from 'node:fs'
import { test as base } from '@playwright/test'
import { makeHome } from '../../src-main/testing/home.ts'
import { startAgents } from './agents.ts'
import { packageApp } from './packaged.ts'

export { expect } from '@playwright/test'

/** `home` and `agents` are one throwaway computer; `newComputer()` gives another. All go when the test ends. */
export const test = base.extend({
  packaged: [false, { option: true, scope: 'worker' }],
  /** In the `packaged` project, the app that every window of this worker is. */
  packagedApp: [
    async ({ packaged }, use) => {
      const app = packaged ? await packageApp() : undefined
      if (app) process.env.BATON_APP = app.program
      await use(app)
      app?.remove()
    },
    { scope: 'worker', auto: true, timeout: 600_000 },
  ],
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  newComputer: async ({}, use, info) => {
    const computers = []
    await use(async () => {
      const home = makeHome()
      computers.push({ home, agents: await startAgents(home) })
      return computers.at(-1)
    })
    if (info.status !== info.expectedStatus) {
      writeFileSync(info.outputPath('agents.txt'), computers.map(({ agents }) => agents.describe()).join('\n'))
    }
    for (const { home, agents } of computers) await agents.close().finally(home.remove)
  },
  computer: async ({ newComputer }, use) => use(await newComputer()),
  home: ({ computer }, use) => use(computer.home),
  agents: ({ computer }, use) => use(computer.agents),
})
