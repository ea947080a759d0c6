import { z } from 'zod'
import type { Approved } from '../relief/approve.ts'
import { approvedText } from '../relief/review-text.ts'
import { UsageError } from '../system/errors.ts'
import { choiceFields } from './approval.ts'
import { operation, startHere } from './define-operation.ts'
import { installFields, launchField, resolveNamedInstance, yesField } from './fields.ts'
import { hostField, type MovedSession, movedText, runPassToHost } from './hosts.ts'

const { carry, access, forProject, model, set, continue: atOnce } = choiceFields

export const passOperations = {
  pass: operation({
    summary: "Hand a session's work over, here or to a host: review, approve and start the successor",
    who: 'person',
    args: ['session'],
    input: z.object({
      session: z.string().min(1).optional().describe("A session or instance. By default this folder's that needs it"),
      to: z.string().min(1).optional().describe('A profile, an agent or `fresh`. By default the best that has room'),
      host: hostField.optional().describe('Move the session itself to this SSH host, and resume it there'),
      cwd: z.string().min(1).optional().describe('With --host: its folder there. Found by project if not given'),
      withSettings: installFields.withSettings.describe(
        "With --host: write the project's agent settings and hooks too",
      ),
      ...{ carry, access, forProject, model, set, continue: atOnce },
      launch: launchField.describe('Start the successor'),
      yes: yesField,
    }),
    async run(
      baton,
      { session, to, host, cwd, withSettings, yes, launch, ...choice },
      call,
    ): Promise<Approved | MovedSession> {
      if ((cwd || withSettings) && !host) throw new UsageError('--cwd and --with-settings need --host.')
      if (host && (to || Object.values(choice).some(Boolean)))
        throw new UsageError('With --host the session itself moves, so there is no successor to choose or set up.')
      const { pass, pickSession } = await import('../relief/pass.ts')
      // Picking a session or a target rests on all sessions, which the index may not have seen yet.
      if (!session || !(to ?? host)) await baton.catalog.refresh()
      const name = session ?? (await pickSession(baton, call.cwd, call.choose, host)).id
      if (host) return runPassToHost(baton, { session: name, host, cwd, withSettings, yes, launch }, call)
      const instance = await resolveNamedInstance(baton, name, call, true)
      const confirm = yes ? undefined : call.confirm
      return startHere(call, launch, (open) => pass(baton, instance, { ...choice, target: to, launch: open, confirm }))
    },
    text: (result) => ('host' in result ? movedText(result) : approvedText(result)),
  }),
}
