import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { backUp, isDamage, recover } from '../store/backup.ts'
import { inPlainWords } from '../system/disk.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { capsuleOperations } from './capsule.ts'
import { checkpointOperations } from './checkpoints.ts'
import { handoffOperations } from './handoff.ts'
import { messageOperations } from './messages.ts'
import type { Call, Operation } from './operation.ts'
import { reliefOperations } from './relief.ts'
import { sessionOperations } from './sessions.ts'
import { settingsOperations } from './settings.ts'
import { setupOperations } from './setup.ts'
import { sidebarOperations } from './sidebar.ts'
import { syncOperations } from './sync.ts'
import { teamOperations } from './team.ts'
import { tendOperations } from './tend.ts'
import { verifyOperations } from './verify.ts'

const table = {
  ...sessionOperations,
  ...teamOperations,
  ...messageOperations,
  ...handoffOperations,
  ...reliefOperations,
  ...checkpointOperations,
  ...capsuleOperations,
  ...sidebarOperations,
  ...syncOperations,
  ...setupOperations,
  ...settingsOperations,
  ...verifyOperations,
  ...tendOperations,
}

export type OperationName = keyof typeof table
export type InputOf<Name extends OperationName> = z.input<(typeof table)[Name]['input']>
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<(typeof table)[Name]['run']>>

/** Every operation, by its name on the command line. */
export const operations: ReadonlyMap<string, Operation> = new Map(Object.entries(table))

export interface Performed {
  result: unknown
  failed: boolean
  text(): string
}

/** Keeps the team's database backed up, restores it when it is found damaged, and names what the disk refuses. */
async function guarded({ store, machine }: Baton, work: () => unknown): Promise<unknown> {
  try {
    store.reopenIfReplaced()
    const result = await work()
    await backUp(store)
    return result
  } catch (error) {
    if (isDamage(error)) throw (await recover(store)) ?? error
    throw inPlainWords(machine, error)
  }
}

/** The one way in for every door: checks the caller and the input, then runs the operation. */
export async function perform(baton: Baton, name: string, input: unknown, call: Call): Promise<Performed> {
  const operation = operations.get(name)
  if (!operation) throw new UsageError(`There is no operation "${name}".`)
  if (operation.who === 'person' && call.caller.kind === 'agent') {
    throw new Refusal(
      'person-only',
      `Only a person may run "${name}", and this is an agent's shell. Use Baton's window or a terminal of your own.`,
    )
  }
  const parsed = operation.input.strict().safeParse(input)
  if (!parsed.success) throw new UsageError(z.prettifyError(parsed.error))
  const result = await guarded(baton, () => operation.run(baton, parsed.data, call))
  return {
    result,
    failed: operation.failed?.(result) ?? false,
    text: () => operation.text?.(result, parsed.data) ?? JSON.stringify(result, null, 2),
  }
}
