import { resolve } from 'node:path'
import { z } from 'zod'
import { timeOf } from '../checkpoints/wording.ts'
import { commandLine } from '../system/shell.ts'
import { yesField } from './fields.ts'
import { operation } from './operation.ts'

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
      dryRun: z.boolean().default(false).describe('Only show what would change'),
      yes: yesField,
    }),
    async run(baton, { checkpoint: name, all, cwd, dryRun, yes }, call) {
      const { describeRestore, previewRestore, restore } = await import('../install/restore.ts')
      const checkpoint = (await import('../checkpoints/records.ts')).findCheckpoint(baton.store, name)
      const options = { all, cwd: cwd && resolve(call.cwd, cwd) }
      const shown = dryRun || !yes ? await previewRestore(baton, checkpoint, options, call) : undefined
      if (shown && dryRun)
        return { ...shown, id: null, launch: null, resume: null, text: describeRestore(checkpoint, shown) }
      if (shown && !shown.refusal && !shown.nothingToDo) await call.confirm(describeRestore(checkpoint, shown))
      const restored = await restore(baton, checkpoint, options, call, shown)
      const resume = restored.launch && commandLine(baton.machine.platform, restored.launch.argv)
      return { ...restored, resume, text: describeRestore(checkpoint, restored) }
    },
    text: ({ id, text, launch, resume }) =>
      [
        text,
        resume && `To resume it, in ${launch?.cwd}: ${resume}`,
        id && `Restored. To take this back: baton restore undo ${id}`,
      ]
        .filter(Boolean)
        .join('\n'),
  }),

  'restore list': operation({
    summary: 'List the restores that can be undone, newest first',
    who: 'anyone',
    input: z.object({}),
    run: ({ store }) =>
      store.all<{ id: string; checkpoint: string; at: number }>(
        'SELECT id, checkpoint, at FROM restores ORDER BY rowid DESC',
      ),
    text: (list) =>
      list.map(({ id, checkpoint, at }) => `${id}  ${timeOf(at)}  checkpoint ${checkpoint}`).join('\n') ||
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
      const undone = await (await import('../install/restore.ts')).undoRestore(baton, restore)
      return { ...undone, text: (await import('../checkpoints/work/describe.ts')).describeUndone(undone) }
    },
    text: ({ id, text }) => `Restore ${id} is undone.\n${text}`.trim(),
  }),
}
