import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import type { HostMove, Person, Route } from '../hosts/commands.ts'
import type { Launched } from '../relief/launch.ts'
import { launchText } from '../relief/review-text.ts'
import { UsageError } from '../system/errors.ts'
import { typedPath } from '../system/machine.ts'
import { findInstance } from '../team/instances.ts'
import { findSession } from '../team/sessions.ts'
import { type Call, operation, startHere } from './define-operation.ts'
import { installFields, launchField, yesField } from './fields.ts'

export const hostField = z.string().min(1).describe('A host as `ssh` knows it, such as devbox or me@example.com')

export type MovedSession = HostMove & Launched

const notStarted = { launch: null, line: null, opened: false, reason: null }

const personOf = ({ signal, progress, print, choose, confirm }: Call, yes: boolean): Person => ({
  ...{ signal, progress, print, choose },
  confirm: yes ? undefined : confirm,
})

export async function runPassToHost(
  baton: Baton,
  { session, yes, launch, ...route }: Route & { session: string; yes: boolean; launch: boolean },
  call: Call,
): Promise<MovedSession> {
  const { passToHost, resumeOnHost } = await import('../hosts/commands.ts')
  const found = await findSession(baton, findInstance(baton.store, session)?.session ?? session, call.cwd)
  const moved = await passToHost(baton, found, route, personOf(call, yes))
  if (moved.isRunning) return { ...moved, ...notStarted }
  return { ...moved, ...(await startHere(call, launch, (open) => resumeOnHost(baton, moved, open))) }
}

export function movedText({ text, host, session, isRunning, opened, reason, runsHere }: MovedSession): string {
  const resume = `To resume it, run \`baton resume ${session}\` on ${host}.`
  const start = isRunning
    ? 'It is running there already.'
    : !runsHere && (opened ? 'A terminal was opened.' : [reason, resume].filter(Boolean).join(' '))
  return [text, start, `To bring it back: baton take ${host}`].filter(Boolean).join('\n')
}

export const hostOperations = {
  take: operation({
    summary: 'Bring a session here from an SSH host, with its work, and resume it',
    who: 'person',
    args: ['host', 'session'],
    input: z.object({
      host: hostField,
      session: z
        .string()
        .min(1)
        .optional()
        .describe("A session there. By default this project's that was passed to it"),
      cwd: z.string().min(1).optional().describe('The folder in which it goes on. Found by project if not given'),
      withSettings: installFields.withSettings,
      launch: launchField.describe('Resume it'),
      yes: yesField,
    }),
    async run(baton, { cwd, launch, yes, ...named }, call): Promise<MovedSession> {
      const { takeFromHost } = await import('../hosts/commands.ts')
      const { resumeSession } = await import('../relief/launch.ts')
      const wanted = { ...named, cwd: cwd && typedPath(baton.machine, call.cwd, cwd), near: call.cwd }
      const moved = await takeFromHost(baton, wanted, personOf(call, yes))
      if (moved.isRunning) return { ...moved, ...notStarted }
      const found = await findSession(baton, moved.session, call.cwd)
      return { ...moved, ...(await startHere(call, launch, (open) => resumeSession(baton, found, found.cwd, open))) }
    },
    text: (moved) => `${moved.text}\n${moved.isRunning ? 'It is running here already.' : launchText(moved)}`.trim(),
  }),

  hosts: operation({
    summary: 'List the hosts that the SSH config names',
    who: 'person',
    hidden: true,
    effect: 'reads',
    input: z.object({}),
    run: async ({ machine }) => (await import('../hosts/config.ts')).listConfiguredHosts(machine),
  }),

  'host-sessions': operation({
    summary: 'List the sessions that could be taken from a host',
    who: 'person',
    hidden: true,
    effect: 'reads',
    input: z.object({ host: hostField }),
    run: async (baton, { host }, call) => (await import('../hosts/commands.ts')).listHostSessions(baton, host, call),
  }),

  host: operation({
    summary: 'Be the far side of `pass --host` and `take`',
    who: 'person',
    hidden: true,
    input: z.object({}),
    async run(baton, _input, { takeStdio }) {
      if (!takeStdio) throw new UsageError('This runs only on the command line.')
      await (await import('../hosts/serve.ts')).serveHost(baton, takeStdio())
    },
    text: () => '',
  }),
}
