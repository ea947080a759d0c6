import { writeFileSync } from 'node:fs'
import { test as base } from '@playwright/test'
import { makeHome } from '../../src-main/testing/home.ts'
import { startAgents } from './agents.ts'

export { expect } from '@playwright/test'

/** `home` and `agents` are one throwaway computer; `newComputer()` gives another. All go when the test ends. */
export const test = base.extend({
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
