import type { Baton } from '../catalog/baton.ts'
import type { Continued } from '../install/continue.ts'
import type { Installed } from '../install/result.ts'
import { type Call, startHere } from './define-operation.ts'

/** Approves and resumes what was just installed. A session whose work had to wait is left to wait with it. */
export async function resumeInstalled<Result extends Installed & { text: string }>(
  baton: Baton,
  installed: Result,
  launch: boolean,
  call: Call,
): Promise<Result & Partial<Continued>> {
  if (installed.as !== 'session' || installed.outcome.pending) return installed
  const { continueInstalled, describeContinued } = await import('../install/continue.ts')
  const continued = await startHere(call, launch, (open) => continueInstalled(baton, installed, open))
  return { ...installed, ...continued, text: describeContinued(baton.machine, installed, continued) }
}
