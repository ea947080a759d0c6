import { resolve } from 'node:path'
import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import type { SidebarResult } from '../sidebar/register.ts'
import { readSettings } from '../store/settings.ts'
import { count } from '../system/text.ts'
import { type Call, operation } from './define-operation.ts'
import { yesField } from './fields.ts'

const input = z.object({
  sessions: z
    .array(z.string().min(1))
    .min(1)
    .describe("A session's id, a unique start of it, or its transcript's path"),
  folder: z.string().optional().describe("The app's folder for an account and organisation, where that is unclear"),
  yes: yesField,
})

async function change(
  baton: Baton,
  planner: 'planRegister' | 'planUnregister',
  { sessions, folder, ownOnly, yes }: z.output<typeof input> & { ownOnly?: boolean },
  call: Call,
): Promise<SidebarResult> {
  const sidebar = await import('../sidebar/register.ts')
  const plan = () => sidebar[planner](baton, sessions, call.cwd, folder && resolve(call.cwd, folder), ownOnly)
  return sidebar.changeSidebar(baton.store, plan, { confirm: yes ? undefined : call.confirm })
}

function text({ sessions, choices, undo }: SidebarResult): string {
  return [
    ...sessions.flatMap(({ id, message, official }) => [
      `${id}: ${message}`,
      ...(official ? [`  To open it in the app now: ${official}`] : []),
    ]),
    ...choices.map((folder) => `  ${folder}`),
    ...(undo === null ? [] : [`To take this back: baton sidebar undo ${undo}`]),
  ].join('\n')
}

export const sidebarOperations = {
  'sidebar register': operation({
    summary: "Add sessions to the Claude desktop app's sidebar",
    who: 'person',
    args: ['sessions'],
    input,
    run: (baton, given, call) => change(baton, 'planRegister', given, call),
    text,
  }),

  'sidebar unregister': operation({
    summary: "Remove sessions from the Claude desktop app's sidebar, and keep their transcripts",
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
    async run({ store }, { change }) {
      const undone = await (await import('../sidebar/register.ts')).undoSidebar(store, change)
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
      const { checkedAgainst, hasApp, shownShelf } = await import('../sidebar/app-store.ts')
      const { shelf, choices } = shownShelf(machine)
      const listed = shelf?.rows.flatMap(({ session }) => session ?? []) ?? []
      return {
        app: hasApp(machine),
        folder: shelf?.folder ?? null,
        choices,
        listed,
        checkedAgainst,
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
