import { resolve } from 'node:path'
import { z } from 'zod'
import { formatTime } from '../checkpoints/wording.ts'
import { operation } from './define-operation.ts'
import { installFields } from './fields.ts'

export const checkpointField = z.string().min(1).describe("A checkpoint's id, or a unique start of it")

export const restoreOperations = {
  restore: operation({
    summary: "Put back a checkpoint's uncommitted work, and its transcript if that is gone",
    who: 'person',
    args: ['checkpoint'],
    input: z.object({
      checkpoint: checkpointField,
      all: z.boolean().default(false).describe("Every path, and not only this session's"),
      cwd: z.string().optional().describe("The folder to restore into. The session's own by default"),
      ...installFields,
    }),
    async run(baton, { checkpoint: name, cwd, fingerprint, yes, ...options }, call) {
      const { restore } = await import('../install/restore.ts')
      const checkpoint = (await import('../checkpoints/records.ts')).findCheckpoint(baton.store, name)
      const controls = { ...call, fingerprint, confirm: yes ? undefined : call.confirm }
      return restore(baton, checkpoint, { ...options, cwd: cwd && resolve(call.cwd, cwd) }, controls)
    },
    text: ({ text }) => text,
  }),

  'restore list': operation({
    summary: 'List the restores that can be undone, newest first',
    who: 'anyone',
    input: z.object({}),
    run: async ({ store }) =>
      (await import('../install/imports.ts'))
        .listRestores(store)
        .map(({ id, about, at }) => ({ id, checkpoint: about.facts.checkpoint, at })),
    text: (list) =>
      list.map(({ id, checkpoint, at }) => `${id}  ${formatTime(at)}  checkpoint ${checkpoint}`).join('\n') ||
      'There is none.',
  }),

  'restore undo': operation({
    summary: 'Take back a restore',
    who: 'person',
    args: ['restore'],
    input: z.object({
      restore: z.string().min(1).optional().describe("The restore's id, or its checkpoint's. The newest by default"),
    }),
    async run(baton, { restore }) {
      const { findRestore } = await import('../install/imports.ts')
      return (await import('../install/undo.ts')).undoInstall(baton, () => findRestore(baton.store, restore))
    },
    text: ({ id, kept, text }) => `Restore ${id} is undone${kept.length > 0 ? ' in part' : ''}.\n${text}`.trim(),
  }),
}
