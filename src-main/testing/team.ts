import { prompts } from '../agents/envelope.ts'
import { getInstance } from '../team/instances.ts'
import { findKnownSession } from '../team/sessions.ts'
import { testBaton } from './baton.ts'
import { claudeSession } from './claude-session.ts'
import { codexSession } from './codex-session.ts'

/** Baton with a repository, and short ways to have sessions join it and relieve them. */
export function testTeam() {
  const made = testBaton()
  const { home, run } = made
  const cwd = home.repository('shop', { 'CLAUDE.md': 'Use tabs.\n', 'src/cart.ts': 'export {}\n' })

  async function joinSession(
    member = 'coder',
    { folder = cwd, sibling = false, prompt = 'Add coupons to the cart.' } = {},
  ) {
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
    const approved = await run('relief approve', { id, yes: true, launch: false, ...choice })
    return { ...approved, packet: (await run('relief show', { id })).packet }
  }

  /** Starts the successor of an approval in the session that was written for it, as Claude Code or Codex would. */
  function start({ successor }) {
    const { store } = made.baton
    const { agent, nativeId: id, file } = findKnownSession(store, getInstance(store, successor).session)
    const { cwd } = getInstance(store, successor)
    const session =
      agent === 'codex' ? codexSession(home, { cwd, id, written: file }) : claudeSession(home, { cwd, id })
    return session.prompt(prompts.takeOver).reply('Understood.')
  }

  const claims = async () =>
    Object.fromEntries((await run('status')).claims.map(({ target, holder }) => [target, holder]))
  const instance = async (id) => (await run('status')).instances.find((one) => one.id === id)
  const inbox = async (as) => (await run('inbox', { as })).map(({ text }) => text)
  return { ...made, cwd, joinSession, relieve, start, claims, instance, inbox }
}
