import type { Store } from '../store/store.ts'
import { isContainer } from '../system/machine.ts'
import { clearProblem, listProblems, recordProblem } from '../system/problems.ts'
import { redact } from '../system/secrets/redact.ts'
import { count } from '../system/text.ts'
import { hour, minute } from '../system/time.ts'
import { findKnownSession } from '../team/sessions.ts'
import type { HeadVerdict } from './tables/outboxes.ts'
import { listSkewed, listVerdicts } from './tables/outboxes.ts'
import { listFailed } from './tables/sent.ts'
import { listStalls, readState, toleratedSkew } from './tables/state.ts'
import { listDoubleTakes, listHolders, listTakenSessions } from './tables/turns.ts'
import type { SyncTarget } from './transport/transport.ts'

const verdicts: Partial<Record<HeadVerdict, (from: string) => string>> = {
  damaged: () => 'A file in the store is half copied or damaged. It will be read when it is whole.',
  unsigned: () => 'A file in the store is unsigned or was altered. It is ignored.',
  newer: () => 'Another device writes a newer sync format. Update Baton on this machine.',
  old: (from) => `The store holds an older list from ${from} than one already read. It is ignored.`,
  arriving: (from) => `What ${from} sent has not all arrived yet.`,
}

function describeSkew(skew: number): string {
  const size = Math.abs(skew)
  const amount = size < hour ? count(Math.round(size / minute), 'minute') : count(Math.round(size / hour), 'hour')
  return `about ${amount} ${skew > 0 ? 'ahead of' : 'behind'}`
}

function* headFaults(store: Store): Generator<string> {
  for (const { verdict, from } of listVerdicts(store)) {
    const sentence = verdicts[verdict]?.(from ?? 'another device')
    if (sentence) yield sentence
  }
}

function* clockFaults(store: Store, own: number, { kind }: SyncTarget): Generator<string> {
  if (Math.abs(own) > toleratedSkew) {
    yield `This machine's clock is ${describeSkew(own)} the store's. Sync allows for it, but set the clock.`
    return
  }
  for (const { from, skew, seenAt } of listSkewed(store, toleratedSkew)) {
    // Only S3 has a clock. Elsewhere the only sign is a head from the future, and this clock may have been set since.
    if (kind !== 's3' && seenAt + skew - store.machine.now() <= toleratedSkew) continue
    yield `The clock of ${from} is ${describeSkew(skew)} this machine's. Sync allows for it, but set the wrong one.`
  }
}

function* sessionFaults(store: Store): Generator<string> {
  const nameOf = (session: string): string => findKnownSession(store, session)?.nativeId ?? session
  for (const { session, takes } of listDoubleTakes(store)) {
    const takers = takes.map(({ state, name }) => (state === 'ours' ? 'this machine' : name)).join(' and ')
    yield `Session ${nameOf(session)} was taken twice, by ${takers}. Both lines are kept. Keep it on the device where it should go on. \`baton sync keep ${nameOf(session)}\` does that there.`
  }
  // A container has no hook that could fence its copy, and shows these after each turn.
  for (const session of isContainer(store.machine) ? listTakenSessions(store) : []) {
    const [holder] = listHolders(store, session)
    if (holder) yield `Session ${nameOf(session)} was taken by ${holder}. Its later turns here can be taken only by id.`
  }
  for (const { offer, failure } of listFailed(store))
    yield `Session ${nameOf(offer.session)} could not be sent: ${failure}`
  for (const { session, reason } of listStalls(store)) {
    yield `Session ${nameOf(session)} was not installed automatically: ${reason}`
  }
}

/** Everything that is wrong with sync just now, as sentences. */
export function listSyncFaults(store: Store): string[] {
  const state = readState(store)
  if (!state?.target) return []
  const failure = state.failure ? [state.failure] : []
  return [
    ...new Set([
      ...failure,
      ...headFaults(store),
      ...clockFaults(store, state.skew, state.target),
      ...sessionFaults(store),
    ]),
  ]
}

/** Keeps `doctor` and the window up to date, without a write when nothing has changed. */
export function reportFaults(store: Store): void {
  const message = redact(listSyncFaults(store).join('\n'))
  const reported = listProblems(store.machine).find(({ source }) => source === 'sync')?.message ?? ''
  if (message === reported) return
  if (message) recordProblem(store.machine, 'sync', message)
  else clearProblem(store.machine, 'sync')
}
