import type { Store } from './store.ts'

export interface Settings {
  /** A command that opens a terminal, with `{script}` for the file to run. Empty: the platform's own. */
  terminal: string
  /** The share of an agent's compaction point at which a relief raises itself. */
  contextThreshold: number
  /** How many characters a packet has at most. */
  packetSize: number
  /** Folders whose sessions are left out of lists. */
  hiddenFolders: string[]
  checkpointCapBytes: number
  /** Whether received sessions appear in the sidebar of their agent's own app. */
  sidebar: 'ask' | 'yes' | 'no'
  syncExpiryDays: number
  theme: 'system' | 'light' | 'dark'
  startAtLogin: boolean
  /** Which waiting agents bring a notification. `blocked` leaves out those that only finished a turn. */
  notify: 'all' | 'blocked' | 'none'
  /** A shell command that is given each notice as JSON on stdin. Empty: none. */
  notifyCommand: string
  /** Whether the window has offered set-up. */
  setupOffered: boolean
  /** When the person last answered the offer to keep their sessions. */
  keepingOfferedAt: number | null
  /** The last step of a standing order that the person has seen. */
  seenOrderStep: number
  /** Launch settings that the person saved under a name. */
  presets: { name: string; agent: string; settings: Record<string, string[]> }[]
  /** The level of access that the person chose for a project's successors, by its id. */
  projectAccess: Record<string, string | undefined>
  /** The successor that was last approved, by the predecessor's profile and whether a usage limit was the cause. */
  lastSuccessors: Record<string, { profile: string; model?: string; continue?: boolean }>
}

export const largestPacket = 1_000_000

const defaults: Settings = {
  terminal: '',
  contextThreshold: 0.85,
  packetSize: largestPacket,
  hiddenFolders: [],
  checkpointCapBytes: 5e9,
  sidebar: 'ask',
  syncExpiryDays: 7,
  theme: 'system',
  startAtLogin: false,
  notify: 'all',
  notifyCommand: '',
  setupOffered: false,
  keepingOfferedAt: null,
  seenOrderStep: 0,
  presets: [],
  projectAccess: {},
  lastSuccessors: {},
}

export function readSettings(store: Store): Settings {
  const rows = store.all<{ key: string; value: string }>('SELECT key, value FROM settings')
  return { ...defaults, ...Object.fromEntries(rows.map(({ key, value }) => [key, JSON.parse(value)])) }
}

export function writeSettings(store: Store, changes: Partial<Settings>): void {
  store.write(() => {
    for (const [key, value] of Object.entries(changes)) {
      if (value !== undefined) store.insert('settings', { key, value: JSON.stringify(value) }, 'REPLACE')
    }
  })
}
