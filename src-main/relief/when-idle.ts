import type { Baton } from '../catalog/baton.ts'
import { explainFailure } from '../system/denied.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { getInstance } from '../team/instances.ts'
import { createStatusReader } from '../team/leases.ts'
import type { Relief } from '../team/relief-types.ts'
import { listOpenRequests, updateRelief } from '../team/reliefs.ts'
import { approve } from './approve.ts'
import { readInstanceRecord } from './instance-record.ts'
import { isWorking } from './warnings.ts'

async function stillWorking(baton: Baton, { predecessor }: Relief): Promise<boolean> {
  const instance = getInstance(baton.store, predecessor)
  const { record } = await readInstanceRecord(baton, instance)
  return isWorking(createStatusReader(baton.store)(instance), record, baton.machine.now())
}

/** Carries out the approvals that waited for a turn to end. One whose review has changed goes back to the person. */
export async function approveIdle(baton: Baton): Promise<void> {
  for (const relief of listOpenRequests(baton.store).filter(({ whenIdle }) => whenIdle)) {
    if (!relief.whenIdle) continue
    const { choice, shown, launch } = relief.whenIdle
    try {
      if (!(await stillWorking(baton, relief))) await approve(baton, relief.id, choice, shown, launch)
    } catch (error) {
      if (codeOf(error)?.startsWith('SQLITE')) throw error
      const { cwd } = getInstance(baton.store, relief.predecessor)
      if (codeOf(error) !== 'decided')
        updateRelief(baton.store, relief.id, {
          whenIdle: null,
          refusal: error instanceof Refusal ? error.plain : explainFailure(baton.machine, cwd, error),
        })
    }
  }
}
