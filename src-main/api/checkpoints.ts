import { z } from 'zod'
import { type Baton, openBaton } from '../catalog/baton.ts'
import { formatCheckpoint, size } from '../checkpoints/wording.ts'
import { purgeDeletedRows } from '../store/backup.ts'
import { cannotWrite } from '../store/read-only.ts'
import { count } from '../system/text.ts'
import { operation } from './define-operation.ts'
import { namedSession, sessionField, yesField } from './fields.ts'
import { checkpointField, restoreOperations } from './restore.ts'

const records = () => import('../checkpoints/records.ts')
const listing = () => import('../checkpoints/listing.ts')

async function setPinned({ store }: Baton, name: string, pinned: boolean): Promise<{ id: string; pinned: boolean }> {
  const { findCheckpoint, pinCheckpoint } = await records()
  const { id } = findCheckpoint(store, name)
  pinCheckpoint(store, id, pinned)
  return { id, pinned }
}

export const checkpointOperations = {
  checkpoint: operation({
    summary: 'Keep a copy of a session with its notes, claims and uncommitted work',
    who: 'anyone',
    tool: 'checkpoint',
    args: ['session'],
    input: z.object({ session: sessionField, pin: z.boolean().default(false).describe('Never thin this one out') }),
    async run(baton, { session: name, pin }, call) {
      const { store } = baton
      const session = await (await import('../team/sessions.ts')).findSession(baton, namedSession(name, call), call.cwd)
      const { signal, progress } = call
      const taken = await (await import('../checkpoints/take.ts')).takeCheckpoint(baton, session, {
        reason: 'manual',
        signal,
        progress,
      })
      if (pin) await setPinned(baton, taken.id, true)
      const { work } = (await records()).readManifest(store, taken.id)
      await (await import('../checkpoints/retention.ts')).tidyIfDue(store)
      const omitted = (await import('../checkpoints/work/omitted.ts')).omittedFrom(work)
      return { ...(await listing()).withNativeId(store, taken), pinned: pin || taken.pinned, omitted }
    },
    text: ({ id, unchanged, changedFiles, unpushed, bytesWritten, omitted }) =>
      [
        unchanged
          ? `Nothing has changed since checkpoint ${id}.`
          : `Checkpoint ${id}: ${count(changedFiles, 'changed file')}, ${count(unpushed, 'unpushed commit')}, ${size(bytesWritten)} written.`,
        ...omitted.map(({ path, why }) => `Left out: ${path} (${why})`),
      ].join('\n'),
  }),

  checkpoints: operation({
    summary: 'List checkpoints, newest first',
    who: 'anyone',
    effect: 'reads',
    args: ['session'],
    input: z.object({
      session: z.string().min(1).optional().describe('Only those of this session'),
      limit: z.number().int().positive().optional().describe('At most this many'),
    }),
    async run(baton, { session, limit }, call) {
      const { resolveSessionIds, withNativeId } = await listing()
      const id = session && (await resolveSessionIds(baton, session, call.cwd)).id
      return (await records())
        .listCheckpoints(baton.store, id, limit)
        .map((checkpoint) => withNativeId(baton.store, checkpoint))
    },
    text: (list) =>
      list.map(formatCheckpoint).join('\n') || 'There are no checkpoints yet. `baton checkpoint SESSION` takes one.',
  }),

  'checkpoints show': operation({
    summary: 'Show what a checkpoint holds, with its uncommitted work as a patch',
    who: 'anyone',
    effect: 'reads',
    args: ['checkpoint'],
    input: z.object({ checkpoint: checkpointField }),
    run: async (baton, { checkpoint }) =>
      (await import('../checkpoints/contents.ts')).readCheckpointContents(baton, checkpoint),
    text: ({ checkpoint, files, diff }) =>
      [
        formatCheckpoint(checkpoint),
        ...files.map(({ role, files, bytes }) => `  ${role.padEnd(10)} ${count(files, 'file')}, ${size(bytes)}`),
        ...diff.omitted.map(({ path, why }) => `Left out: ${path} (${why})`),
        ...diff.notShown.map((path) => `Changed, not shown: ${path}`),
        diff.patch,
      ].join('\n'),
  }),

  'checkpoints pin': operation({
    summary: 'Keep a checkpoint from being thinned out',
    who: 'anyone',
    args: ['checkpoint'],
    input: z.object({ checkpoint: checkpointField }),
    run: (baton, { checkpoint }) => setPinned(baton, checkpoint, true),
    text: ({ id }) => `Checkpoint ${id} is pinned.`,
  }),

  'checkpoints unpin': operation({
    summary: 'Let a checkpoint be thinned out again',
    who: 'person',
    args: ['checkpoint'],
    input: z.object({ checkpoint: checkpointField }),
    run: (baton, { checkpoint }) => setPinned(baton, checkpoint, false),
    text: ({ id }) => `Checkpoint ${id} is no longer pinned.`,
  }),

  uncommitted: operation({
    summary: "Show the uncommitted work in a session's folder as it is now",
    who: 'person',
    hidden: true,
    args: ['session'],
    input: z.object({ session: z.string().min(1) }),
    run: async (baton, { session }, { cwd }) =>
      (await import('../checkpoints/contents.ts')).readUncommitted(baton, session, cwd),
  }),

  ...restoreOperations,

  forget: operation({
    summary: "Delete all that Baton stores of a session. The agent's own files stay",
    who: 'person',
    args: ['session'],
    input: z.object({
      session: z.string().min(1).describe("A session's id, a unique start of it, or its transcript's path"),
      yes: yesField,
    }),
    async run(baton, { session, yes }, call) {
      const { forgetSession, planForget } = await import('../checkpoints/forget.ts')
      const plan = await planForget(baton, session, call.cwd).catch(async (error) => {
        // People forget sessions in order to make room, and on a full disk not even the databases open.
        if (!cannotWrite(error)) throw error
        const copy = openBaton({ ...baton.machine, dataIsReadOnly: true })
        return planForget(copy, session, call.cwd).finally(copy.close)
      })
      if (!yes) await call.confirm(plan.text)
      const bytesFreed = await forgetSession(baton, plan, call.signal)
      baton.catalog.forget(plan.nativeId)
      await (await import('../sync/sending/forget.ts')).forgetSent(baton, plan.id)
      const traces = (await purgeDeletedRows(baton.store))
        ? null
        : `The disk had no room to rewrite the database, whose unused pages may hold traces. Make room, then run \`baton forget ${plan.nativeId}\` again.`
      return { session: plan.nativeId, checkpoints: plan.checkpoints, bytesFreed, traces }
    },
    text: ({ session, checkpoints, bytesFreed, traces }) =>
      `Forgot ${session} and its ${count(checkpoints, 'checkpoint')} (${size(bytesFreed)}). The agent's own files are untouched. ${traces ?? ''}`.trim(),
  }),
}
