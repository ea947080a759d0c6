import { z } from 'zod'
import { findLastStepId, listStepsAfter } from '../orders/steps.ts'
import { stepText, viewStep } from '../orders/view.ts'
import { operation } from './define-operation.ts'

export const maintenanceOperations = {
  maintain: operation({
    summary: 'Do the slow work that a hook must not: raise reliefs, take a checkpoint, sync',
    who: 'anyone',
    hidden: true,
    args: ['session'],
    input: z.object({ session: z.string().min(1), on: z.enum(['stop', 'compact', 'end', 'turn']) }),
    run: async (baton, { session, on }, call) =>
      (await import('../maintenance/after-hook.ts')).maintainAfterHook(baton, session, on, call),
    text: () => '',
  }),

  notify: operation({
    summary: "Run the person's notify command for one notice, so that nothing else waits for it",
    who: 'anyone',
    hidden: true,
    args: ['name'],
    input: z.object({ name: z.string().regex(/^[0-9a-f]{64}$/) }),
    async run({ store }, { name }) {
      await (await import('../team/notices.ts')).deliverNotice(store, name)
      return null
    },
    text: () => '',
  }),

  watch: operation({
    summary: 'Raise reliefs, carry out standing orders, take checkpoints and sync with no window, until stopped',
    who: 'anyone',
    input: z.object({}),
    async run(baton, _input, { signal, progress, print }) {
      let printed = findLastStepId(baton.store)
      const printSteps = (): void => {
        for (const step of listStepsAfter(baton.store, printed)) {
          print?.(stepText(viewStep(baton, step)))
          printed = step.id
        }
      }
      const { watch, runUnattended } = await import('../maintenance/watch.ts')
      const watcher = watch(baton, ({ team }) => {
        if (team) void runUnattended(baton, 'printing', async () => printSteps())
      })
      progress({ label: 'Watching. Ctrl+C stops it. Sessions:', done: baton.catalog.list().length })
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve))
      await watcher.close()
      printSteps()
      return { stopped: true }
    },
    text: () => '',
  }),
}

export const verifyOperations = {
  verify: operation({
    summary: 'Read again everything that Baton keeps, and check it',
    who: 'anyone',
    input: z.object({}),
    run: async (baton) => (await import('../maintenance/verify.ts')).verifyAll(baton),
    text: ({ faults }) => faults.join('\n') || 'The team, handoffs, checkpoints, imports and sync state are sound.',
    failed: ({ ok }) => !ok,
  }),
}
