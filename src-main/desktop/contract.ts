import { z } from 'zod'
import type { AgentId } from '../agents/agent.ts'
import type { Progress } from '../api/define-operation.ts'

// All that crosses between the page and the rest of Baton. Types do not survive the crossing, so whatever the page
// sends is parsed again; an operation's own input is parsed by `perform`.

const id = z.number().int().positive()

/** From the page to the core. */
export const requestSchema = z.discriminatedUnion('kind', [
  // A `query` is asked again after a change, so it must not count as one.
  z.strictObject({ kind: z.enum(['call', 'query']), id, name: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.strictObject({ kind: z.literal('cancel'), id }),
  z.strictObject({ kind: z.literal('answer'), id, agreed: z.boolean() }),
])
export type CoreRequest = z.infer<typeof requestSchema>

/** From the core, about one call. A result is JSON text, which crosses far faster than a tree of objects. */
export type CoreReply =
  | { kind: 'result'; id: number; json: string }
  | { kind: 'error'; id: number; code: string; message: string; field?: string }
  | { kind: 'progress'; id: number; progress: Progress }
  | { kind: 'confirm'; id: number; preview: string }

export interface Change {
  /** These sessions' transcripts or states. With none named, only the list of sessions. */
  sessions?: string[]
  /** The team's database, by any process. */
  team?: true
  /** Other files, such as agents' settings, may have changed: the person has done something. */
  files?: true
}

export type CoreEvent = CoreReply | { kind: 'changed'; change: Change }

export type PageEvent =
  | CoreEvent
  | { kind: 'command'; command: number }
  | { kind: 'file'; path: string }
  | { kind: 'relief'; relief: string }
  | { kind: 'board' }

const filters = z.array(z.strictObject({ name: z.string(), extensions: z.array(z.string()) })).optional()
const picker = z.strictObject({ title: z.string(), defaultPath: z.string().optional(), filters })
const menuItem = z.strictObject({
  command: z.number().int(),
  menu: z.enum(['File', 'Go', 'Help']),
  label: z.string(),
  shortcut: z.string().optional(),
})
export type MenuItem = z.infer<typeof menuItem>

/** What the page may ask of the desktop itself. */
export const desktopInputs = {
  about: z.strictObject({}),
  /** The page listens, and these are its commands for the native menu. */
  ready: z.strictObject({ menu: z.array(menuItem) }),
  pickFile: picker,
  pickFolder: picker,
  saveFile: picker,
  copy: z.strictObject({ text: z.string() }),
  reveal: z.strictObject({ path: z.string() }),
  startDemo: z.strictObject({}),
}

export interface AppInfo {
  version: string
  platform: NodeJS.Platform
  home: string
  agents: { id: AgentId; name: string }[]
  /** Set in the demo, with a capsule to try. */
  demo: { capsule: string } | null
}

export interface DesktopResults {
  about: AppInfo
  ready: unknown
  pickFile: string | null
  pickFolder: string | null
  saveFile: string | null
  copy: unknown
  reveal: unknown
  startDemo: unknown
}

export type DesktopAction = keyof typeof desktopInputs
export type DesktopInput<Action extends DesktopAction> = z.infer<(typeof desktopInputs)[Action]>

/** `window.baton` in the page. */
export interface Bridge {
  send(request: CoreRequest): void
  listen(listener: (event: PageEvent) => void): void
  desktop<Action extends DesktopAction>(action: Action, input: DesktopInput<Action>): Promise<DesktopResults[Action]>
  pathOf(file: File): string
}
