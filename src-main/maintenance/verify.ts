import type { Baton } from '../catalog/baton.ts'
import { verifyCheckpoints } from '../checkpoints/verify.ts'
import { verifyHandoffs } from '../handoff/revisions.ts'
import { verifyJournal } from '../journal/journal.ts'
import { verifyTeam } from '../relief/verify.ts'
import { findDamage } from '../store/backup.ts'
import { verifySync } from '../sync/verify.ts'
import { Refusal } from '../system/errors.ts'
import { clearProblem } from '../system/problems.ts'

export async function verifyAll(baton: Baton): Promise<{ ok: boolean; faults: string[] }> {
  const { store, machine } = baton
  const damage = findDamage(store.database.name)
  if (damage) throw new Refusal('damaged-database', damage)
  const faults = [
    ...verifyTeam(store),
    ...verifyHandoffs(baton),
    ...(await verifyCheckpoints(baton)),
    ...(await verifyJournal(store)),
    ...(await verifySync(baton)),
  ]
  // The notice of a restored database stays until the database has been found sound.
  if (faults.length === 0) clearProblem(machine, 'database')
  return { ok: faults.length === 0, faults }
}
