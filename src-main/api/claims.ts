import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { UsageError } from '../system/errors.ts'
import { realPath } from '../system/files.ts'
import { askGit } from '../system/git.ts'
import { expandHome, type Machine } from '../system/machine.ts'
import { locateFolder } from '../system/worktree.ts'
import { breakClaim, reassignClaim, undoTeamChange } from '../team/changes.ts'
import { claim, listClaims, release } from '../team/claims.ts'
import type { Instance } from '../team/instances.ts'
import { resolveTarget, type Target } from '../team/targets.ts'
import { type Call, operation } from './define-operation.ts'
import {
  asField,
  instanceField,
  isCaller,
  refuseOthers,
  resolveActingInstance,
  resolveNamedInstance,
} from './fields.ts'

const targetField = z.string().min(1).max(4096).describe('A file, a folder, a glob, or task:KEY')

const allWorktreesField = z.boolean().default(false).describe('The same path in every worktree of the repository')

function inAllWorktrees(machine: Machine, target: Target): Target[] {
  const listed = target.worktree && askGit(machine, target.worktree, 'worktree', 'list', '--porcelain')
  const others = [...(listed ?? '').matchAll(/^worktree (.+)$/gm)].map(([, folder = '']) => realPath(folder))
  return [...new Set([target.worktree, ...others])].map((worktree) => ({ ...target, worktree }))
}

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
    input: z.object({ target: targetField, as: asField, allWorktrees: allWorktreesField }),
    async run(baton, input, call) {
      const instance = await resolveActingInstance(baton, input.as, call, true)
      const target = resolveTarget(
        instance,
        expandHome(baton.machine, input.target),
        await startOf(baton, instance, call),
      )
      const targets = input.allWorktrees ? inAllWorktrees(baton.machine, target) : [target]
      baton.store.write(() => {
        for (const one of targets) claim(baton.store, instance.id, one)
      })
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
      allWorktrees: allWorktreesField,
    }),
    async run(baton, input, call) {
      if ((input.target === undefined) !== input.all) throw new UsageError('Name one target, or say --all.')
      const instance = await resolveActingInstance(baton, input.as, call)
      await refuseOthers(baton, instance, call, 'release its claims')
      const target = input.target === undefined ? undefined : heldTarget(baton, instance, input.target, call)
      const copies = input.allWorktrees
        ? listClaims(baton.store, instance.id).filter((one) => one.target === target?.target)
        : []
      const released = baton.store.write(() =>
        (copies.length > 0 ? copies : [target]).flatMap((one) => release(baton.store, instance.id, one, 'released')),
      )
      return { released: [...new Set(released)] }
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
      return { target: target.target, from: holder.id, change: breakClaim(store, holder.id, target) }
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
      return { target: target.target, holder: to.id, change: reassignClaim(store, from.id, target, to.id) }
    },
    text: ({ target, holder }) => `${holder} holds ${target}.`,
  }),

  'undo-change': operation({
    summary: 'Undo a broken or moved claim, a removed note or a rejection',
    who: 'person',
    hidden: true,
    input: z.object({ change: z.string().min(1).describe("The `change` of that operation's result") }),
    run({ store }, { change }) {
      undoTeamChange(store, change)
      return null
    },
  }),
}
