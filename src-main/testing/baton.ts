import { onTestFinished } from 'vitest'
import { perform } from '../api/operations.ts'
import { openBaton } from '../catalog/baton.ts'
import { Refusal } from '../system/errors.ts'
import { makeHome } from './home.ts'

/** Baton in this process, on a throwaway home that goes when the test ends. */
export function testBaton() {
  const home = makeHome()
  const baton = openBaton(home.machine)
  onTestFinished(async () => {
    await baton.close()
    home.remove()
  })

  /** Performs an operation as a person who is never asked; `call` overrides that. */
  const attempt = (name, input = {}, call = {}) =>
    perform(baton, name, input, {
      caller: { kind: 'person' },
      cwd: home.folder,
      signal: new AbortController().signal,
      progress() {},
      confirm: (preview) => Promise.reject(new Refusal('unconfirmed', preview)),
      ...call,
    })

  return {
    home,
    baton,
    run: async (name, input?, call?) => (await attempt(name, input, call)).result,
    text: async (name, input?, call?) => (await attempt(name, input, call)).text(),
  }
}
