import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { findDamage } from '../store/backup.ts'
import { Refusal } from '../system/errors.ts'
import { clearProblem } from '../system/problems.ts'
import { operation } from './define-operation.ts'

async function collectFaults(baton: Baton): Promise<string[]> {
  const damage = findDamage(baton.store.database.name)
  if (damage) throw new Refusal('damaged-database', damage)
  return [
    ...(await import('../relief/verify.ts')).verifyTeam(baton.store),
    ...(await import('../handoff/revisions.ts')).verifyHandoffs(baton),
    ...(await (await import('../checkpoints/verify.ts')).verifyCheckpoints(baton)),
    ...(await (await import('../journal/journal.ts')).verifyJournal(baton.store)),
    ...(await (await import('../sync/verify.ts')).verifySync(baton)),
  ]
}

export const verifyOperations = {
  verify: operation({
    summary: 'Read again everything that Baton keeps, and check it',
    who: 'anyone',
    input: z.object({}),
    async run(baton) {
      const faults = await collectFaults(baton)
      // The notice of a restored database stays until it has been found sound.
      if (faults.length === 0) clearProblem(baton.machine, 'database')
      return { ok: faults.length === 0, faults }
    },
    text: ({ faults }) => faults.join('\n') || 'The team, handoffs, checkpoints, imports and sync state are sound.',
    failed: ({ ok }) => !ok,
  }),
}
