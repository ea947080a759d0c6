import type { Baton } from '../catalog/baton.ts'
import { backUp, isDamage, recover } from '../store/backup.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { inPlainWords } from '../system/files.ts'
import { isContainer } from '../system/machine.ts'
import { describeIssue } from '../system/validation.ts'
import type { Call, Operations } from './define-operation.ts'

export interface Performed {
  result: unknown
  failed: boolean
  text(): string
}

/** Keeps the team's database backed up, restores it when it is found damaged, and names what the disk refuses. */
async function runWithRecovery({ store, machine }: Baton, work: () => unknown): Promise<unknown> {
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

/** Every call comes through here: it checks the caller and the input, then runs the operation. */
export async function performFrom(
  table: Operations,
  baton: Baton,
  name: string,
  input: unknown,
  call: Call,
): Promise<Performed> {
  const operation = table.get(name)
  if (!operation) throw new UsageError(`There is no operation "${name}".`)
  if (operation.who === 'person' && call.caller.kind === 'agent') {
    throw new Refusal(
      'person-only',
      `Only a person may run "${name}", and this is an agent's shell. Use Baton's window or a terminal of your own.`,
    )
  }
  const parsed = operation.input.strict().safeParse(input, { jitless: true, reportInput: true })
  if (!parsed.success) {
    const { issues } = parsed.error
    const message = issues.map((issue) => describeIssue(issue)).join(' ')
    throw new UsageError(message, message, issues[0]?.path[0]?.toString())
  }
  const result = await runWithRecovery(baton, async () => {
    // A container runs no set-up command, so any command may be its first.
    if (isContainer(baton.machine)) (await import('../sync/devices.ts')).ensureOwnCode(baton.store)
    return operation.run(baton, parsed.data, call)
  })
  return {
    result,
    failed: operation.failed?.(result) ?? false,
    text: () => operation.text?.(result, parsed.data) ?? JSON.stringify(result, null, 2),
  }
}
