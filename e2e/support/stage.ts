import { Stage } from '../../src-main/desktop/demo/stage.ts'
import { test as base } from './window.ts'

export { expect } from './window.ts'

/** Adds `stage`, which writes sessions and performs operations in this process, and a `shop` to do it in. */
export const test = base.extend({
  stage: async ({ home }, use) => {
    const stage = new Stage(home.machine)
    await stage.run('settings', { terminal: 'none', setupOffered: true })
    await use(stage)
    await stage.baton.close()
  },
  shop: ({ home }, use) => use(home.repository()),
})
