import type { Store } from '../store/store.ts'

/** Does nothing if the project has the member already. */
export function addMember(store: Store, project: string, name: string, lead: string): void {
  store.insert('members', { project, name, lead }, 'IGNORE')
}

/** The members with this name, in any project. */
export const findMembers = (store: Store, name: string): { project: string; lead: string }[] =>
  store.all('SELECT project, lead FROM members WHERE name = ?', name)

export function findLead(store: Store, project: string, member: string): string | undefined {
  return store.get<{ lead: string }>('SELECT lead FROM members WHERE project = ? AND name = ?', project, member)?.lead
}

/** Its own member, and any whose lead came to it in a relief. */
export function listMembersLedBy(store: Store, instance: string): string[] {
  return store.all<{ name: string }>('SELECT name FROM members WHERE lead = ?', instance).map(({ name }) => name)
}

/** Those of them that have another instance at work. Only there is the lead worth showing. */
export function listSharedLeads(store: Store, instance: string): string[] {
  const sql = `SELECT name FROM members WHERE lead = ? AND EXISTS (SELECT 1 FROM instances
    WHERE instances.project = members.project AND member = name AND id != lead AND state != 'replaced')`
  return store.all<{ name: string }>(sql, instance).map(({ name }) => name)
}

export function updateLead(store: Store, project: string, name: string, lead: string): void {
  store.update('members', { lead }, { project, name })
}
