import { testBaton } from './baton.ts'
import { claudeSession } from './claude-session.ts'

export const request = 'Add coupon codes to checkout'

/** A handoff that passes the floor with no findings. */
export const plainHandoff = {
  objective: request,
  state: [{ status: 'in_progress', text: 'Expiry is parsed but not enforced.' }],
  next: 'Reject expired coupons.',
}

/** Baton, a repository, and a session in it that has made its first request. */
export function handoffScene() {
  const scene = testBaton()
  const cwd = scene.home.repository('shop', { 'src/cart.js': 'export const cart = []\nexport const total = 0\n' })
  const session = claudeSession(scene.home, { cwd }).prompt(request)
  const asAgent = { caller: { kind: 'agent', agent: 'claude-code', session: session.id }, cwd }
  return {
    ...scene,
    cwd,
    session,
    asAgent,
    /** A handoff operation on that session, by the person. */
    handoff: (name, input = {}, call?) => scene.run(`handoff ${name}`, { session: session.id, ...input }, call),
    check: (changes) => scene.run('handoff check', { document: { ...plainHandoff, ...changes } }, asAgent),
    commit: (changes?) => scene.run('handoff commit', { document: { ...plainHandoff, ...changes } }, asAgent),
  }
}
