import type { Baton } from '../catalog/baton.ts'
import { explainFailure } from '../system/denied.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { getInstance } from '../team/instances.ts'
import { standings } from '../team/standing.ts'
import { approve } from './approve.ts'
import { recordOf } from './record.ts'
import { type Relief, reliefsWhere, updateRelief } from './reliefs.ts'
import { isWorking } from './warnings.ts'

async function stillWorking(baton: Baton, { predecessor }: Relief): Promise<boolean> {
  const instance = getInstance(baton.store, predecessor)
  const { brief } = await recordOf(baton, instance)
  return isWorking(standings(baton.store)(instance), brief, baton.machine.now())
}

/** Carries out the approvals that waited for a turn to end. One whose review has changed goes back to the person. */
export async function approveIdle(baton: Baton): Promise<void> {
  for (const relief of reliefsWhere(baton.store, "state = 'requested' AND when_idle IS NOT NULL")) {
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
