import { z } from 'zod'
import { approvedText } from '../relief/review-text.ts'
import { choiceFields } from './approval.ts'
import { operation, startHere } from './define-operation.ts'
import { launchField, resolveNamedInstance, yesField } from './fields.ts'

const { carry, access, forProject, model, set, continue: atOnce } = choiceFields

export const passOperations = {
  pass: operation({
    summary: "Hand a session's work over: review, approve and start the successor",
    who: 'person',
    args: ['session'],
    input: z.object({
      session: z.string().min(1).optional().describe("A session or instance. By default this folder's that needs it"),
      to: z.string().min(1).optional().describe('A profile, an agent or `fresh`. By default the best that has room'),
      ...{ carry, access, forProject, model, set, continue: atOnce },
      launch: launchField.describe('Start the successor'),
      yes: yesField,
    }),
    async run(baton, { session, to, yes, launch, ...choice }, call) {
      const { pass, pickSession } = await import('../relief/pass.ts')
      // Picking a session or a target rests on all sessions, which the index may not have seen yet.
      if (!session || !to) await baton.catalog.refresh()
      const name = session ?? (await pickSession(baton, call.cwd, call.choose)).id
      const instance = await resolveNamedInstance(baton, name, call, true)
      const confirm = yes ? undefined : call.confirm
      return startHere(call, launch, (open) => pass(baton, instance, { ...choice, target: to, launch: open, confirm }))
    },
    text: approvedText,
  }),
}
