import { testBaton } from './baton.ts'
import { claudeSession } from './claude-session.ts'

/** Baton with a repository, and short ways to seat sessions in it and relieve them. */
export function testTeam() {
  const made = testBaton()
  const { home, run } = made
  const cwd = home.repository('shop', { 'CLAUDE.md': 'Use tabs.\n', 'src/cart.ts': 'export {}\n' })

  async function seat(member = 'coder', { folder = cwd, sibling = false, prompt = 'Add coupons to the cart.' } = {}) {
    const session = claudeSession(home, { cwd: folder }).prompt(prompt).reply('On it.')
    const { instance } = await run('join', { member, session: session.id, sibling })
    const hookSession = {
      agent: 'claude-code',
      id: session.id,
      file: session.file,
      cwd: folder,
      configFolder: `${home.folder}/.claude`,
    }
    return {
      id: instance,
      session,
      hookSession,
      asAgent: { caller: { kind: 'agent', agent: 'claude-code', session: session.id } },
    }
  }

  async function relieve(instance, choice = {}) {
    const { id } = await run('relief request', { instance })
    return run('relief approve', { id, yes: true, launch: false, ...choice })
  }

  const claims = async () =>
    Object.fromEntries((await run('status')).claims.map(({ target, holder }) => [target, holder]))
  const instance = async (id) => (await run('status')).instances.find((one) => one.id === id)
  const inbox = async (as) => (await run('inbox', { as })).map(({ text }) => text)
  return { ...made, cwd, seat, relieve, claims, instance, inbox }
}
