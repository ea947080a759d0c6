import type { AgentId } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { hasApp } from './app-store.ts'
import { changeSidebar, type SidebarResult } from './change.ts'
import { planRegister, planUnregister } from './register.ts'
import { hasAppList } from './threads.ts'

const question =
  "Show the sessions that you receive in the sidebars of Claude's and Codex's own apps? You are asked only once."

export const listAwaitingAnswer = (store: Store): string[] =>
  store.all<{ id: string }>('SELECT native_id AS id FROM sidebar_waiting').map(({ id }) => id)

/** Records the person's answer, and on a yes registers the sessions that arrived before it. */
export async function answerSidebar(baton: Baton, show: boolean): Promise<SidebarResult> {
  const { store, catalog } = baton
  await catalog.refresh()
  const waiting = show ? listAwaitingAnswer(store).filter((id) => catalog.get(id)) : []
  const result = await changeSidebar(store, () => planRegister(baton, waiting, '/'))
  writeSettings(store, { sidebar: show ? 'yes' : 'no' })
  store.run('DELETE FROM sidebar_waiting')
  return result
}

/** Whether a received session of this agent is added to the sidebar. */
export const decideSidebar = (store: Store, agent: AgentId): 'yes' | 'no' | 'ask' =>
  (agent === 'claude-code' ? hasApp(store.machine) : hasAppList(store.machine, agent))
    ? readSettings(store).sidebar
    : 'no'

/** True or false as the person answers; undefined if nobody can be asked. */
function ask(confirm: (question: string) => Promise<void>): Promise<boolean | undefined> {
  return confirm(question).then(
    () => true,
    (error) => (codeOf(error) === 'declined' ? false : undefined),
  )
}

/**
 * Registers a session that was just installed, if the person wants that. If they have not said, `confirm` asks them,
 * or else the window does later. Undefined where nothing was tried. Never throws: the install itself has succeeded.
 */
export async function registerReceived(
  baton: Baton,
  session: { id: string; agent: AgentId; title?: string | null },
  confirm?: (question: string) => Promise<void>,
): Promise<SidebarResult | undefined> {
  const { store, machine } = baton
  try {
    const sidebar = decideSidebar(store, session.agent)
    if (sidebar === 'no') return undefined
    clearProblem(machine, 'sidebar')
    if (sidebar === 'yes') return await changeSidebar(store, () => planRegister(baton, [session.id], '/', session))
    store.insert('sidebar_waiting', { nativeId: session.id }, 'IGNORE')
    const show = confirm && (await ask(confirm))
    return show === undefined ? undefined : await answerSidebar(baton, show)
  } catch (error) {
    recordProblem(machine, 'sidebar', `Session ${session.id} was not added to the sidebar: ${messageOf(error)}`)
    return undefined
  }
}

/** For an install that is undone: a row without its transcript would open empty. */
export async function unregisterReceived(baton: Baton, id: string): Promise<void> {
  baton.store.run('DELETE FROM sidebar_waiting WHERE native_id = ?', id)
  try {
    if (hasApp(baton.machine)) await changeSidebar(baton.store, () => planUnregister(baton, [id], '/'))
  } catch (error) {
    if (codeOf(error) !== 'no-session') throw error
  }
}
