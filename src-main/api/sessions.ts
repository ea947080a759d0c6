import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { excerptText, hitsText, sessionsText } from '../catalog/listings.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings } from '../store/settings.ts'
import { count } from '../system/text.ts'
import { chainSessionsOf } from '../team/chain-sessions.ts'
import { findSession, firstLaunchAt } from '../team/sessions.ts'
import { withTeam } from '../team/titles.ts'
import { namedSession, sessionField } from './fields.ts'
import { type Call, operation } from './operation.ts'

function sessionNamed(baton: Baton, name: string | undefined, call: Call): Promise<Session> {
  return findSession(baton, namedSession(name, call), call.cwd)
}

const cachedField = z.boolean().default(false).describe('Answer from the index as it is, without reading what is new')
const entryCount = z.number().int().min(0).max(1000)

export const sessionOperations = {
  index: operation({
    summary: 'Bring the list of sessions and the search index up to date',
    who: 'anyone',
    input: z.object({}),
    async run({ catalog, store }, _input, { signal, progress }) {
      // This is a launch too: what stops from here on is no history, and may raise a relief.
      firstLaunchAt(store)
      const { sessions, bytesRead } = await catalog.refresh({ signal, progress })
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
    summary: 'Tell how far indexing has come, what could not be read, and which running sessions changed the same file',
    who: 'anyone',
    hidden: true,
    input: z.object({}),
    run: ({ catalog }) => ({
      indexing: catalog.indexing,
      unreadable: catalog.unreadable(),
      overlaps: catalog.overlaps(),
    }),
  }),

  sessions: operation({
    summary: 'List the sessions of every agent on this machine, running ones first',
    who: 'anyone',
    input: z.object({
      folder: z.string().optional().describe('Only sessions in this folder or below it'),
      agent: z.enum(agentIds).optional().describe("Only this agent's sessions"),
      limit: z.number().int().positive().optional().describe('At most this many'),
      all: z.boolean().default(false).describe('Also those in hidden folders'),
      cached: cachedField,
    }),
    async run(baton, { folder, agent, limit, all, cached }, { cwd, signal, progress }) {
      const { catalog, store } = baton
      if (!cached) await catalog.refresh({ signal, progress })
      const hiddenFolders = all || folder ? [] : readSettings(store).hiddenFolders
      return withTeam(baton, catalog.list({ folder: folder && resolve(cwd, folder), hiddenFolders, agent, limit }))
    },
    text: (sessions) => sessionsText(sessions),
  }),

  brief: operation({
    summary: "Show what a session was for and where it stands: the person's instructions, changes, checks and todos",
    who: 'anyone',
    tool: 'brief',
    args: ['session'],
    input: z.object({
      session: sessionField,
      budget: z.number().int().min(100).optional().describe('Most bytes for the text form; 2000 by default'),
    }),
    async run(baton, { session: name, budget }, call) {
      const session = await sessionNamed(baton, name, call)
      const [{ briefText }, { freshGitState }] = await Promise.all([
        import('../brief/text.ts'),
        import('../catalog/git-state.ts'),
      ])
      const brief = await baton.catalog.brief(session)
      const git = await freshGitState(baton, { ...brief, chain: chainSessionsOf(baton.store, session.id) })
      return { ...brief, status: session.status, git, text: briefText(brief, { budget, git }) }
    },
    text: ({ text }) => text,
  }),

  context: operation({
    summary: "Give a session's context use over time, with its compactions",
    who: 'anyone',
    hidden: true,
    args: ['session'],
    input: z.object({ session: sessionField }),
    run: async (baton, { session }, call) => baton.catalog.context(await sessionNamed(baton, session, call)),
  }),

  search: operation({
    summary: 'Find a phrase in what people and agents said. In one session, it also finds tool input and output',
    who: 'anyone',
    tool: 'search',
    args: ['phrase'],
    input: z.object({
      phrase: z.string().min(1).max(2000).describe('Any text, found as typed whatever the case'),
      session: z.string().min(1).optional().describe('Search only this session and its subagents'),
      limit: z.number().int().positive().default(50).describe('At most this many hits'),
      cached: cachedField,
    }),
    async run(baton, { phrase, session, limit, cached }, call) {
      const { catalog, store } = baton
      if (session) return catalog.search(phrase, { session: await sessionNamed(baton, session, call), limit })
      if (!cached) await catalog.refresh({ signal: call.signal, progress: call.progress })
      return catalog.search(phrase, { limit, hiddenFolders: readSettings(store).hiddenFolders })
    },
    text: (hits, { limit }) => hitsText(hits, limit),
  }),

  show: operation({
    summary: 'Show the entries around one place in a transcript, with tool input and output',
    who: 'anyone',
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
      baton.catalog.excerpt(await sessionNamed(baton, session, call), range),
    text: (excerpt, { at }) => excerptText(excerpt, at),
  }),
}
