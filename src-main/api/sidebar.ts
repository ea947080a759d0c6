import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import type { SidebarResult } from '../sidebar/change.ts'
import { readSettings } from '../store/settings.ts'
import { count } from '../system/text.ts'
import { type Call, operation } from './define-operation.ts'
import { yesField } from './fields.ts'

const sessionsHelp = "A session's id, a unique start of it, or its transcript's path"

const input = z.object({
  sessions: z.array(z.string().min(1)).min(1).describe(sessionsHelp),
  folder: z.string().optional().describe("The app's folder for an account and organisation, where that is unclear"),
  yes: yesField,
})

async function change(
  baton: Baton,
  planner: 'planRegister' | 'planUnregister',
  { sessions, folder, yes, ...options }: z.output<typeof input> & { ownOnly?: boolean; otherAccounts?: boolean },
  call: Call,
): Promise<SidebarResult> {
  const sidebar = await import('../sidebar/register.ts')
  const plan = () =>
    sidebar[planner](baton, sessions, call.cwd, { ...options, folder: folder && resolve(call.cwd, folder) })
  return (await import('../sidebar/change.ts')).changeSidebar(baton.store, plan, {
    confirm: yes ? undefined : call.confirm,
  })
}

function text({ sessions, choices, undo }: SidebarResult): string {
  return (
    [
      ...sessions.flatMap(({ id, message, official }) => [
        `${id}: ${message}`,
        ...(official ? [`  To open it in the app now: ${official}`] : []),
      ]),
      ...choices.map((folder) => `  ${folder}`),
      ...(undo === null ? [] : [`To take this back: baton sidebar undo ${undo}`]),
    ].join('\n') || 'No session is listed under another account only.'
  )
}

export const sidebarOperations = {
  'sidebar register': operation({
    summary: "Show sessions in the sidebar of their agent's own app",
    who: 'person',
    args: ['sessions'],
    input: input
      .extend({
        sessions: z.array(z.string().min(1)).default([]).describe(sessionsHelp),
        otherAccounts: z
          .boolean()
          .default(false)
          .describe('Add all that the Claude app lists only under your other accounts'),
      })
      .refine(
        ({ sessions, otherAccounts }) => sessions.length > 0 || otherAccounts,
        'Name a session, or give --other-accounts.',
      ),
    run: (baton, given, call) => change(baton, 'planRegister', given, call),
    text,
  }),

  'sidebar unregister': operation({
    summary: "Take sessions out of the sidebar of their agent's own app, and keep their transcripts",
    who: 'person',
    args: ['sessions'],
    input: input.extend({ ownOnly: z.boolean().default(false).describe('Leave the rows that the app itself made') }),
    run: (baton, given, call) => change(baton, 'planUnregister', given, call),
    text,
  }),

  'sidebar undo': operation({
    summary: 'Take back a register or unregister',
    who: 'person',
    args: ['change'],
    input: z.object({
      change: z.number().int().optional().describe('The number that it printed. The newest by default'),
    }),
    async run(baton, { change }) {
      const undone = await (await import('../sidebar/change.ts')).undoSidebar(baton, change)
      const left = (await import('../journal/revert.ts')).describeUndone(undone)
      return { changed: undone.files > 0, records: undone.files, kept: undone.kept, text: left }
    },
    text: ({ records, text }) =>
      `${count(records, 'record')} went back. The app shows that after a restart.\n${text}`.trim(),
  }),

  'sidebar status': operation({
    summary: 'Show whether the Claude desktop app is here, and which sessions it lists',
    who: 'anyone',
    input: z.object({}),
    async run({ machine, store }) {
      const { checkedAgainst, hasApp, shelfAt, shownShelf } = await import('../sidebar/app-store.ts')
      const { shelf, choices } = shownShelf(machine)
      const { hasAppList } = await import('../sidebar/threads.ts')
      const rows = (shelf ? [shelf] : choices.map(shelfAt)).flatMap(({ rows }) => rows)
      const listed = [...new Set(rows.flatMap(({ session }) => session ?? []))]
      return {
        app: hasApp(machine),
        folder: shelf?.folder ?? null,
        choices,
        listed,
        checkedAgainst,
        /** The installed agents that keep their apps' list themselves. */
        agents: agentIds.filter((agent) => hasAppList(machine, agent)),
        setting: readSettings(store).sidebar,
      }
    },
    text: ({ app, folder, choices, listed }) =>
      folder
        ? [`${count(listed.length, 'session')} in ${folder}`, ...listed].join('\n')
        : [
            app
              ? 'It is not clear which session list the app shows.'
              : 'The Claude desktop app is not on this machine.',
            ...choices,
          ].join('\n'),
  }),

  'sidebar left-behind': operation({
    summary: 'Count the sessions that the Claude app lists only under other accounts',
    who: 'person',
    effect: 'reads',
    hidden: true,
    input: z.object({}),
    async run(baton) {
      const { shelf } = (await import('../sidebar/app-store.ts')).shownShelf(baton.machine)
      if (!shelf) return null
      await baton.catalog.refresh()
      return { folder: shelf.folder, count: (await import('../sidebar/register.ts')).listLeftBehind(baton, shelf).size }
    },
  }),

  'sidebar question': operation({
    summary: 'Count the received sessions that wait for an answer about the sidebar',
    who: 'person',
    hidden: true,
    input: z.object({}),
    async run({ store }) {
      const asking = readSettings(store).sidebar === 'ask'
      return { waiting: asking ? (await import('../sidebar/received.ts')).listAwaitingAnswer(store).length : 0 }
    },
  }),

  'sidebar answer': operation({
    summary: 'Say whether received sessions appear in the sidebar',
    who: 'person',
    hidden: true,
    input: z.object({ show: z.boolean() }),
    run: async (baton, { show }) => (await import('../sidebar/received.ts')).answerSidebar(baton, show),
  }),
}
