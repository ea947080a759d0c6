import { basename, dirname } from 'node:path'
import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { type Consent, fingerprintOf, refuseIfChanged, withConsent } from '../journal/consent.ts'
import { listEntries } from '../journal/entries.ts'
import { withJournal } from '../journal/journal.ts'
import type { UndoneEntry } from '../journal/revert.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { listUnder } from '../system/text.ts'
import { shortId } from '../team/ids.ts'
import { messages, type SidebarOutcome, type SidebarPlan, type SidebarReason, type SidebarRecord } from './register.ts'
import { editThreads, reverseEdits } from './threads.ts'

export interface SidebarResult extends Pick<SidebarPlan, 'choices'> {
  changed: boolean
  /** That of the first session that changed, else of the first. */
  reason: SidebarReason
  sessions: SidebarOutcome[]
  /** What `sidebar undo` takes. */
  undo: number | null
}

const linesOf = ({ edits, threads }: SidebarPlan): string[] => [
  ...edits.map(
    ({ file, text, byApp }) => `${text === null ? 'remove' : 'write'} ${file}${byApp ? ', which the app made' : ''}`,
  ),
  ...threads.map(({ agent, change, id, folder }) => `have ${agents[agent].name} ${change} ${id} in ${folder}`),
]

/** Plans, asks if there is something to change, and changes exactly that. */
export function changeSidebar(
  store: Store,
  plan: () => Promise<SidebarPlan>,
  consent: Consent = {},
): Promise<SidebarResult> {
  async function preview(): Promise<{ fingerprint: string; text: string }> {
    const lines = linesOf(await plan())
    const text = listUnder("This changes the app's session list:", lines, lines.length).join('\n')
    return { fingerprint: fingerprintOf(lines), text }
  }
  return withConsent(consent, preview, async (fingerprint) => {
    const planned = await plan()
    const { edits, choices } = planned
    refuseIfChanged(fingerprint, fingerprintOf(linesOf(planned)))
    const faults = await editThreads(store.machine, planned.threads)
    const threads = planned.threads.filter(({ id }) => !faults.has(id))
    const outcomes = planned.outcomes.map((outcome) => {
      const fault = faults.get(outcome.id)
      return fault ? { ...outcome, changed: false, message: messages[fault.reason], ...fault } : outcome
    })
    const files = edits.map(({ file, text }) => ({
      root: dirname(file),
      path: basename(file),
      content: text === null ? undefined : () => [Buffer.from(text)],
    }))
    const about: SidebarRecord = {
      written: edits.flatMap(({ file, text }) => (text === null ? [] : file)),
      removed: edits.flatMap(({ file, text }) => (text === null ? file : [])),
      threads,
    }
    const head = { id: shortId(8), kind: 'sidebar', session: null, about } as const
    const entry =
      files.length + threads.length > 0
        ? await withJournal(store, (journal) => journal.apply(head, { files }))
        : undefined
    const reason = (outcomes.find(({ changed }) => changed) ?? outcomes[0])?.reason ?? 'not-listed'
    return { changed: entry !== undefined, reason, sessions: outcomes, choices, undo: entry?.position ?? null }
  })
}

/** Takes back one register or unregister, by default the newest. `files` counts threads too. */
export function undoSidebar({ store, machine, catalog }: Baton, change?: number): Promise<UndoneEntry> {
  return withJournal(store, async (journal) => {
    const entry = listEntries<SidebarRecord>(store, 'sidebar').find(
      ({ state, position }) => state !== 'undone' && position === (change ?? position),
    )
    if (!entry) throw new Refusal('nothing-to-undo', 'There is no such change to the sidebar to undo.')
    journal.checkUndo(entry)
    const threads = await reverseEdits(machine, entry.about.threads ?? [])
    const open = threads.find((thread) => catalog.isOpen(thread))
    if (open) throw new Refusal('running', `Session ${open.id} is running here. Quit it, then undo.`)
    const [fault] = (await editThreads(machine, threads)).values()
    if (fault?.reason === 'failed') throw new Refusal('app-server', fault.message)
    const undone = await journal.undo(entry)
    return { ...undone, files: undone.files + threads.length }
  })
}
