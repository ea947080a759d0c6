import { isShimOutOfDate, writeShim } from '../agents/shim.ts'
import type { Store } from '../store/store.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'

/** Points the hooks at this copy of Baton, which may have been moved or upgraded since set-up. Never throws. */
export function refreshShim(store: Store): void {
  const { machine } = store
  try {
    if (machine.dataIsReadOnly || !isShimOutOfDate(machine)) return
    // A copy that is too old to open the database would enforce no claim, so that is tried first.
    store.get('SELECT 1')
    writeShim(machine)
    clearProblem(machine, 'shim')
  } catch (error) {
    if (codeOf(error) !== 'newer-database')
      recordProblem(machine, 'shim', `Hooks could not be pointed at this copy of Baton: ${messageOf(error)}`)
  }
}
