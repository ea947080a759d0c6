import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { reopen } from '../relief/requests/request.ts'
import { UsageError } from '../system/errors.ts'
import { expandHome } from '../system/machine.ts'
import { locateFolder } from '../system/worktree.ts'
import { claim, listClaims, moveClaim, release, requireClaim } from '../team/claims.ts'
import type { Instance } from '../team/instances.ts'
import { sendMessage } from '../team/messages.ts'
import { type Before, putBack } from '../team/put-back.ts'
import { resolveTarget, type Target } from '../team/targets.ts'
import { type Call, operation } from './define-operation.ts'
import {
  asField,
  instanceField,
  isCaller,
  refuseOthers,
  reliefField,
  resolveActingInstance,
  resolveNamedInstance,
} from './fields.ts'

const targetField = z.string().min(1).max(4096).describe('A file, a folder, a glob, or task:KEY')

const text = z.string()
const beforeSchema = z
  .object({
    claims: z.array(
      z.object({
        project: text,
        worktree: text,
        target: text,
        pattern: text,
        holder: text,
        from: text.nullable(),
        claimedAt: z.number(),
      }),
    ),
    movedTo: text,
    notes: z.array(
      z.object({
        id: text,
        holder: text,
        author: text,
        file: text.nullable(),
        text,
        writtenAt: z.number(),
        position: z.number(),
      }),
    ),
    messages: z.array(text),
  })
  .partial()

/**
 * The folder that a relative target starts from. It can be in another worktree only when the instance itself is calling
 * from there.
 */
async function startOf(baton: Baton, instance: Instance, call: Call): Promise<string> {
  const here = locateFolder(baton.machine, call.cwd).worktree === instance.worktree
  const itself = call.caller.kind === 'agent' && call.caller.session && (await isCaller(baton, instance, call))
  return here || itself ? call.cwd : instance.cwd
}

/** A target as `status` shows it names that claim from any folder, even one that is gone. */
function heldTarget({ store, machine }: Baton, holder: Instance, typed: string, { cwd }: Call): Target {
  const held = listClaims(store, holder.id)
  const [shown, other] = held.filter(({ target }) => target === typed)
  return shown && !other ? shown : resolveTarget(holder, expandHome(machine, typed), cwd)
}

export const claimOperations = {
  claim: operation({
    summary: 'Take an exclusive lease on a path, a glob or a task, so that no other agent edits it',
    who: 'anyone',
    tool: 'claim',
    args: ['target'],
    input: z.object({ target: targetField, as: asField }),
    async run(baton, input, call) {
      const instance = await resolveActingInstance(baton, input.as, call, true)
      const target = resolveTarget(
        instance,
        expandHome(baton.machine, input.target),
        await startOf(baton, instance, call),
      )
      claim(baton.store, instance.id, target)
      return { target: target.target, holder: instance.id }
    },
    text: ({ target, holder }) => `${holder} claims ${target}.`,
  }),

  release: operation({
    summary: 'Give up a claim, or with --all every claim',
    who: 'anyone',
    tool: 'release',
    args: ['target'],
    input: z.object({
      target: targetField.optional(),
      all: z.boolean().default(false).describe('Every claim'),
      as: asField,
    }),
    async run(baton, input, call) {
      if ((input.target === undefined) !== input.all) throw new UsageError('Name one target, or say --all.')
      const instance = await resolveActingInstance(baton, input.as, call)
      await refuseOthers(baton, instance, call, 'release its claims')
      const target = input.target === undefined ? undefined : heldTarget(baton, instance, input.target, call)
      return { released: release(baton.store, instance.id, target, 'released') }
    },
    text: ({ released }) => `Released ${released.join(', ') || 'nothing'}.`,
  }),

  break: operation({
    summary: "Break an instance's claim, and tell it so",
    who: 'person',
    args: ['target'],
    input: z.object({ target: targetField, from: instanceField.describe('The instance that holds it') }),
    async run(baton, input, call) {
      const { store } = baton
      const holder = await resolveNamedInstance(baton, input.from, call)
      const target = heldTarget(baton, holder, input.target, call)
      const before = store.write((): Before => {
        const claims = [requireClaim(store, holder.id, target)]
        release(store, holder.id, target, 'broken')
        const told = sendMessage(store, {
          from: 'Baton',
          to: holder.id,
          text: `The person broke your claim on ${target.target}.`,
        })
        return { claims, messages: [told.id] }
      })
      return { target: target.target, from: holder.id, before }
    },
    text: ({ target, from }) => `${from} no longer holds ${target}.`,
  }),

  move: operation({
    summary: 'Move one claim to another instance, and tell both',
    who: 'person',
    args: ['target'],
    input: z.object({
      target: targetField,
      from: instanceField.describe('The instance that holds it'),
      to: instanceField,
    }),
    async run(baton, input, call) {
      const { store } = baton
      const [from, to] = [
        await resolveNamedInstance(baton, input.from, call),
        await resolveNamedInstance(baton, input.to, call),
      ]
      const target = heldTarget(baton, from, input.target, call)
      const notice = `The person moved the claim on ${target.target} from ${from.id} to ${to.id}.`
      const before = store.write((): Before => {
        const claims = [requireClaim(store, from.id, target)]
        moveClaim(store, from.id, target, to.id)
        const messages = [...new Set([from.id, to.id])].map(
          (id) => sendMessage(store, { from: 'Baton', to: id, text: notice }).id,
        )
        return { claims, movedTo: to.id, messages }
      })
      return { target: target.target, holder: to.id, before }
    },
    text: ({ target, holder }) => `${holder} holds ${target}.`,
  }),

  'put-back': operation({
    summary: 'Undo a small change, given the `before` of its result',
    who: 'person',
    hidden: true,
    input: z.object({
      before: beforeSchema,
      relief: reliefField.optional().describe('A rejected request to open again'),
    }),
    run({ store }, { before, relief }) {
      store.write(() => {
        putBack(store, before)
        if (relief) reopen(store, relief)
      })
      return null
    },
  }),
}
