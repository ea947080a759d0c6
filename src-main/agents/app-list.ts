import type { Machine } from '../system/machine.ts'

export type ListChange = 'add' | 'archive' | 'unarchive'

/** An open way to the list of sessions that an agent's own apps show. The agent makes every change itself. */
export interface OpenAppList {
  /** A session that is in neither state is unknown to the apps, or is of a kind that they hide. */
  read(): Promise<Map<string, 'listed' | 'archived'>>
  change(change: ListChange, session: { id: string; title: string }): Promise<void>
}

export interface AppList {
  /** An archived session cannot be resumed. */
  isArchived(transcript: string): boolean
  /** `machine` is inside the profile. */
  open<T>(machine: Machine, work: (list: OpenAppList) => Promise<T>): Promise<T>
}
