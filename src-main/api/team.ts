import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { count, listCounts } from '../system/text.ts'
import { measureContext, statusLine } from '../team/context.ts'
import { listRelatives } from '../team/current.ts'
import { listHistory } from '../team/history.ts'
import { findInstance, findSessionInstance } from '../team/instances.ts'
import { join, memberName, moveLead, rest, wake } from '../team/membership.ts'
import { refreshRunning } from '../team/overlaps.ts'
import { findSession, type KnownSession } from '../team/sessions.ts'
import { readTeamStatus, type StatusScope, type TeamStatus } from '../team/status.ts'
import { statusText } from '../team/status-text.ts'
import { claimOperations } from './claims.ts'
import { type Call, operation } from './define-operation.ts'
import {
  asField,
  instanceField,
  namedSession,
  resolveActingInstance,
  resolveNamedInstance,
  sessionField,
} from './fields.ts'

async function readFreshStatus(baton: Baton, scope: StatusScope, name?: string): Promise<TeamStatus> {
  const { store } = baton
  await (await import('../relief/bind.ts')).bindStartedSuccessors(baton)
  const instance = name ? (findInstance(store, name) ?? findSessionInstance(store, name)) : undefined
  return readTeamStatus(baton, { ...scope, also: instance ? listRelatives(store, instance) : [] })
}

async function buildStatusLine(
  baton: Baton,
  status: TeamStatus,
  session: string | undefined,
  call: Call,
): Promise<string> {
  const own = call.caller.kind === 'agent' ? call.caller.session : undefined
  const name = session ?? own
  // An agent's own transcript may not be on disk yet.
  const found =
    name && (await findSession(baton, name, call.cwd).catch((error) => (session ? Promise.reject(error) : undefined)))
  if (found) return statusLine(found, measureContext(baton, found), readSettings(baton.store).contextThreshold)
  const working = status.instances.filter(({ state }) => state === 'awake' || state === 'starting').length
  const waiting = status.instances.filter(({ relief }) => relief).length
  const facts = [
    working > 0 && `${working} at work`,
    status.claims.length > 0 && count(status.claims.length, 'claim'),
    waiting > 0 && `${count(waiting, 'relief')} waiting`,
  ]
  return facts.filter(Boolean).join(' · ')
}

export const teamOperations = {
  status: operation({
    summary: "Show the instances and their claims, and one line on how a session's context stands",
    who: 'anyone',
    effect: 'reads',
    tool: 'status',
    input: z.object({
      session: sessionField,
      line: z.boolean().default(false).describe('Only the line for a status bar'),
      all: z.boolean().optional().describe('Also the instances of the past, as JSON has by default'),
      around: z.string().min(1).optional().describe("Also this instance's or session's chain, however old"),
    }),
    async run(baton, { session, line, all, around }, call) {
      if (!line) await refreshRunning(baton)
      const status = await readFreshStatus(
        baton,
        { all: all ?? (call.json && !line), cached: line && !call.json },
        around,
      )
      return { ...status, line: await buildStatusLine(baton, status, session, call), now: baton.machine.now() }
    },
    text: (status, { line }) => (line ? status.line : `${statusText(status, status.now)}\n${status.line}`.trimEnd()),
  }),

  whoami: operation({
    summary: 'Show which instance a session is, and what it holds',
    who: 'anyone',
    effect: 'reads',
    tool: 'whoami',
    input: z.object({ session: sessionField }),
    async run(baton, input, call) {
      const { agent, id, nativeId, cwd } = await resolveKnownSession(baton, input.session, call)
      const own = findSessionInstance(baton.store, id)?.id
      const status = await readFreshStatus(baton, {}, id)
      const instance = status.instances.find(({ id }) => id === own) ?? null
      const claims = [...status.claims, ...status.lapsed].filter(({ holder }) => holder === own)
      return {
        session: nativeId,
        agent,
        cwd,
        instance: own ?? null,
        status: instance,
        claims: claims.map(({ target }) => target),
      }
    },
    text({ session, agent, status, claims }) {
      if (!status) return `This is the ${agent} session ${session}. It has not joined, and does at its first claim.`
      const state = status.successor ? `replaced by ${status.successor}` : status.state
      const held = listCounts({ note: status.notes, message: status.messages })
      return [
        `This is ${status.id}: ${state}${status.leadsOthers ? ', lead' : ''}, ${agent} session ${session}.`,
        ...(claims.length > 0 ? [`Claims: ${claims.join(', ')}.`] : []),
        ...(held ? [`It has ${held}.`] : []),
      ].join('\n')
    },
  }),

  join: operation({
    summary: 'Have a session work as a member of its project',
    who: 'anyone',
    tool: 'join',
    args: ['member'],
    input: z.object({
      member: z
        .string()
        .regex(memberName, 'A name is up to 48 letters, digits, dots, dashes and underscores.')
        .describe('A name such as coder'),
      session: sessionField,
      sibling: z.boolean().default(false).describe("Work beside the member's instances. Nothing moves"),
      replaces: instanceField
        .optional()
        .describe("Take this instance's claims, lead, notes and messages. An agent only asks for it"),
    }),
    async run(
      baton,
      { member, session, sibling, replaces },
      call,
    ): Promise<{ instance: string; relief: string | null; approved: boolean }> {
      if (sibling && replaces) throw new UsageError('Say --sibling or --replaces, not both.')
      const known = await resolveKnownSession(baton, session, call)
      if (!replaces) return { instance: join(baton.store, known, member, sibling).id, relief: null, approved: false }
      const { joinReplacing } = await import('../relief/replace.ts')
      const predecessor = await resolveNamedInstance(baton, replaces, call)
      return joinReplacing(baton, known, member, predecessor, call.caller.kind === 'person')
    },
    text({ instance, relief, approved }, { replaces }) {
      if (!relief) return `Joined as ${instance}.`
      if (approved) return `Joined as ${instance}, replacing ${replaces}. To undo: baton relief undo ${relief}`
      return `Joined as ${instance}. Relief ${relief} waits for a person's approval; nothing has moved yet.`
    },
  }),

  ...claimOperations,

  lead: changeOf("Give an instance its member's lead", moveLead, 'holds the lead'),
  rest: changeOf('Let an instance rest. It keeps its claims, however long it is away', rest, 'is resting'),
  wake: changeOf('Wake a resting instance', wake, 'is awake'),

  history: operation({
    summary: 'Show what happened to claims, leads and instances',
    who: 'anyone',
    effect: 'reads',
    args: ['instance'],
    input: z.object({ instance: instanceField.optional() }),
    run: async (baton, { instance }, call) =>
      listHistory(baton.store, instance ? (await resolveNamedInstance(baton, instance, call)).id : null),
    text: (entries) =>
      entries
        .map(({ at, instance, event, target, from, relief }) =>
          [new Date(at).toISOString(), instance, event, target, from && `from ${from}`, relief && `(relief ${relief})`]
            .filter(Boolean)
            .join(' '),
        )
        .join('\n'),
  }),
}

function changeOf(summary: string, change: (store: Store, instance: string) => void, outcome: string) {
  return operation({
    summary,
    who: 'anyone',
    args: ['instance'],
    input: z.object({ instance: instanceField.optional(), as: asField }),
    async run(baton, input, call) {
      const { id } = await resolveActingInstance(baton, input.instance ?? input.as, call)
      change(baton.store, id)
      return { instance: id }
    },
    text: ({ instance }) => `${instance} ${outcome}.`,
  })
}

async function resolveKnownSession(baton: Baton, session: string | undefined, call: Call): Promise<KnownSession> {
  const { resolveSession } = await import('../relief/resolve.ts')
  const own = call.caller.kind === 'agent' && session === undefined ? call.caller.agent : undefined
  return resolveSession(baton, namedSession(session, call), { cwd: call.cwd, own })
}
