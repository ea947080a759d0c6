import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import type { SessionFilter } from '../catalog/list.ts'
import { excerptText, hitsText, sessionsText } from '../catalog/listings.ts'
import type { Session } from '../catalog/session.ts'
import { refreshAll } from '../maintenance/refresh.ts'
import { readSettings } from '../store/settings.ts'
import { codeOf, UsageError } from '../system/errors.ts'
import { count } from '../system/text.ts'
import { parseTimeOrAge } from '../system/time.ts'
import { listChainSessions, searchChain } from '../team/chain-sessions.ts'
import { findSessionOrCopy, readFirstLaunch } from '../team/sessions.ts'
import { withTeam } from '../team/titles.ts'
import { type Call, operation } from './define-operation.ts'
import { namedSession, sessionField } from './fields.ts'

/** A session to read, which its agent may have deleted since Baton last looked. */
export async function findNamedSession(baton: Baton, name: string | undefined, call: Call): Promise<Session> {
  const find = (): Promise<Session> => findSessionOrCopy(baton, namedSession(name, call), call.cwd)
  try {
    return await find()
  } catch (error) {
    const known = codeOf(error) === 'no-session' && name && !baton.store.isNew
    if (!known || !(await import('../checkpoints/records.ts')).hasCheckpoints(baton.store, name)) throw error
    await refreshAll(baton, call)
    return find()
  }
}

/** Finding a session looks through every agent's store, which the window's watcher has done already. */
async function findKnownOrNamed(baton: Baton, name: string | undefined, call: Call): Promise<Session> {
  return (baton.catalog.isWatched && name && baton.catalog.get(name)) || findNamedSession(baton, name, call)
}

const cachedField = z.boolean().default(false).describe('Answer from the index as it is, without reading what is new')
const entryCount = z.number().int().min(0).max(1000)

const timeField = z
  .string()
  .refine(
    (text) => !Number.isNaN(parseTimeOrAge(text, 0)),
    'Give a date such as 2026-03-01, or an age such as 12h, 7d or 2w.',
  )
  .optional()

const filterFields = {
  folder: z.string().optional().describe('Only sessions in this folder or below it'),
  project: z.string().optional().describe("Only sessions in this folder's project, in any of its worktrees"),
  agent: z.enum(agentIds).optional().describe("Only this agent's sessions"),
  since: timeField.describe('Only from this date on, or this recent: 2026-03-01, 12h, 7d, 2w'),
}

function filterOf(
  { machine, store }: Baton,
  input: z.output<z.ZodObject<typeof filterFields>> & { all?: boolean },
  { cwd }: Call,
): SessionFilter {
  const { folder, project, agent, since, all } = input
  return {
    folder: folder && resolve(cwd, folder),
    project: project && resolve(cwd, project),
    agent,
    since: since === undefined ? undefined : parseTimeOrAge(since, machine.now()),
    hiddenFolders: all || folder || project ? [] : readSettings(store).hiddenFolders,
  }
}

export const sessionOperations = {
  index: operation({
    summary: 'Bring the list of sessions and the search index up to date',
    who: 'anyone',
    input: z.object({}),
    async run(baton, _input, call) {
      const { catalog, store } = baton
      // Record the first launch now, so that a session which hits a limit after this command gets a relief request.
      readFirstLaunch(store)
      const { sessions, bytesRead } = await refreshAll(baton, call)
      return { sessions, bytesRead, unreadable: catalog.unreadable() }
    },
    text: ({ sessions, bytesRead, unreadable }) =>
      [
        `${count(sessions, 'session')}; read ${(bytesRead / 1e6).toFixed(1)} MB.`,
        ...unreadable.map(
          ({ file, message }) => `Not read: ${message.includes(file) ? message : `${file}: ${message}`}`,
        ),
      ].join('\n'),
  }),

  'index status': operation({
    summary: 'Tell how far indexing has come, and what could not be read',
    who: 'anyone',
    hidden: true,
    input: z.object({}),
    run: ({ catalog }) => ({
      indexing: catalog.indexing,
      unreadable: catalog.unreadable(),
    }),
  }),

  sessions: operation({
    summary: 'List the sessions of every agent on this machine, running ones first',
    who: 'anyone',
    effect: 'reads',
    input: z.object({
      ...filterFields,
      limit: z.number().int().positive().optional().describe('At most this many'),
      all: z.boolean().default(false).describe('Also those in hidden folders'),
      cached: cachedField,
    }),
    async run(baton, input, call) {
      const { catalog } = baton
      if (!input.cached) await refreshAll(baton, call)
      return withTeam(baton, catalog.list({ ...filterOf(baton, input, call), limit: input.limit }))
    },
    text: (sessions) => sessionsText(sessions),
  }),

  brief: operation({
    summary: "Show what a session was for and where it stands: the person's instructions, changes, checks and todos",
    who: 'anyone',
    effect: 'reads',
    tool: 'brief',
    args: ['session'],
    input: z.object({
      session: sessionField,
      budget: z.number().int().min(100).optional().describe('Most bytes for the text form; 2000 by default'),
    }),
    async run(baton, { session: name, budget }, call) {
      const session = await findNamedSession(baton, name, call)
      const [{ briefText }, { readFreshGitState }] = await Promise.all([
        import('../views/brief-text.ts'),
        import('../catalog/git-state.ts'),
      ])
      const brief = await baton.catalog.brief(session)
      const folderIsGone = session.cwd !== '' && (!session.consulted || session.kept) && !existsSync(session.cwd)
      const git = await readFreshGitState(baton, { ...brief, chain: listChainSessions(baton.store, session.id) })
      return {
        ...brief,
        status: session.status,
        kept: session.kept,
        folderIsGone,
        git,
        text: briefText(brief, { budget, git }),
      }
    },
    text: ({ text }) => text,
  }),

  context: operation({
    summary: "Give a session's context use over time, with its compactions",
    who: 'anyone',
    hidden: true,
    args: ['session'],
    input: z.object({ session: sessionField }),
    run: async (baton, { session }, call) => baton.catalog.context(await findKnownOrNamed(baton, session, call)),
  }),

  search: operation({
    summary:
      'Find words in what people and agents said, and in titles, folders, branches and changed files. In one session, also in tool input and output',
    who: 'anyone',
    effect: 'reads',
    tool: 'search',
    args: ['phrase'],
    input: z.object({
      phrase: z
        .string()
        .min(1)
        .max(2000)
        .describe(
          'Any text. Its words are found in any order and form, and some may be missing. A part in "quotes" must be there as typed',
        ),
      session: z.string().min(1).optional().describe('Search only this session, its subagents and its predecessors'),
      exact: z.boolean().default(false).describe('Find only the phrase'),
      titles: z.boolean().default(false).describe('Search only the titles of sessions'),
      ...filterFields,
      until: timeField.describe('Only before this date or age'),
      limit: z.number().int().positive().default(50).describe('At most this many hits'),
      cached: cachedField,
    }),
    async run(baton, input, call) {
      const { phrase, session, limit, exact, titles, cached } = input
      const { catalog, machine } = baton
      if (session && (input.folder ?? input.project ?? input.agent ?? input.since ?? input.until))
        throw new UsageError('A search in one session takes no folder, project, agent or time.')
      if (session && titles) throw new UsageError('A search of titles takes no session.')
      if (session) return searchChain(baton, await findNamedSession(baton, session, call), phrase, { limit, exact })
      if (!cached) await refreshAll(baton, call)
      const until = input.until === undefined ? undefined : parseTimeOrAge(input.until, machine.now())
      return catalog.search(phrase, { ...filterOf(baton, input, call), until, limit, exact, titles })
    },
    text: (hits, { limit }) => hitsText(hits, limit),
  }),

  show: operation({
    summary: 'Show the entries around one place in a transcript, with tool input and output',
    who: 'anyone',
    effect: 'reads',
    tool: 'show',
    args: ['session'],
    input: z.object({
      session: sessionField,
      at: z.string().default('end').describe('A ref from a brief or a search, or "start" or "end"'),
      before: entryCount.default(3).describe('Entries to show before it'),
      after: entryCount.default(3).describe('Entries to show after it'),
      detail: z.boolean().default(true).describe('Include tool input and output'),
    }),
    run: async (baton, { session, ...range }, call) =>
      baton.catalog.excerpt(await findNamedSession(baton, session, call), range),
    text: (excerpt, { at }) => excerptText(excerpt, at),
  }),

  'listed-session': operation({
    summary: 'Give one session as the list does',
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    args: ['session'],
    input: z.object({ session: sessionField }),
    run: async (baton, { session }, call) => withTeam(baton, [await findKnownOrNamed(baton, session, call)])[0],
  }),

  entries: operation({
    summary: 'Give entries of a transcript from one place on, with the reports in them',
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    args: ['session'],
    input: z.object({ session: sessionField, at: z.string(), after: entryCount, detail: z.boolean().default(false) }),
    run: async (baton, { session, ...range }, call) =>
      baton.catalog.excerpt(await findKnownOrNamed(baton, session, call), { ...range, before: 0, reports: true }),
  }),

  diffs: operation({
    summary: 'Give what one call did to files, or to one of them',
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    args: ['session'],
    input: z.object({ session: sessionField, at: z.string(), path: z.string().optional() }),
    async run(baton, { session, at, path }, call) {
      const diffs = await baton.catalog.diffs(await findKnownOrNamed(baton, session, call), at)
      return path === undefined ? diffs : (await import('../views/diffs.ts')).diffsOfFile(diffs, path)
    },
  }),

  changes: operation({
    summary: 'List the files that a session changed, and the calls that changed one of them',
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    args: ['session'],
    input: z.object({ session: sessionField, path: z.string().optional() }),
    async run(baton, { session, path }, call) {
      const record = await baton.catalog.record(await findKnownOrNamed(baton, session, call))
      return (await import('../views/changes.ts')).changesOf(record, path)
    },
  }),

  projects: operation({
    summary: 'List the projects that have sessions, the latest first',
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    input: z.object({}),
    run: ({ catalog, store }) => catalog.projects(readSettings(store).hiddenFolders),
  }),

  'packet-sections': operation({
    summary: "Part a packet into its sections, quotations and the person's words",
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    input: z.object({ text: z.string() }),
    run: async (_baton, { text }) => (await import('../views/packet/sections.ts')).sectionsOfPacket(text),
  }),
}
