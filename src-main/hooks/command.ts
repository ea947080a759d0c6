import type { Agent } from '../agents/agent.ts'
import type { HookEvent } from '../agents/hooks.ts'
import { profileLabel } from '../agents/profiles.ts'
import { openBaton } from '../catalog/baton.ts'
import { pass } from '../relief/pass.ts'
import { resolveInstance } from '../relief/resolve.ts'
import { findInstanceProfile } from '../relief/successor.ts'
import { messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { getInstance } from '../team/instances.ts'
import { findNativeId } from '../team/sessions.ts'

/** These say nothing to a person who has just typed the command into that session, or the answer says it already. */
const needless = ['working', 'unfenced', 'keypress']

/** Carries out `/baton TARGET`, and says what happened or why nothing did. */
export async function answerCommand(
  machine: Machine,
  agent: Agent,
  { session }: HookEvent,
  target: string,
): Promise<string> {
  const baton = openBaton(machine)
  const { store } = baton
  try {
    await baton.catalog.find(session.id, session.cwd)
    const instance = await resolveInstance(baton, session.id, { cwd: session.cwd, join: true })
    const staysHere = target === 'fresh' && agent.resumeCommand
    const { id, successor, opened, paste, warnings } = await pass(baton, instance, { target, launch: !staysHere })
    const next = getInstance(store, successor)
    const start = staysHere
      ? `Type ${staysHere} ${findNativeId(store, next)} to go on here, in a fresh session.`
      : `${profileLabel(machine, findInstanceProfile(store, next))} has the work${opened ? ', in a new terminal' : `. To start it: baton relief launch ${id}`}.`
    const notes = warnings.filter(({ code }) => !needless.includes(code)).map(({ message }) => message)
    return [`${start} To undo: baton relief undo ${id}`, [!staysHere && paste, ...notes].filter(Boolean).join(' ')]
      .join('\n')
      .trim()
  } catch (error) {
    return messageOf(error)
  } finally {
    await baton.close()
  }
}
