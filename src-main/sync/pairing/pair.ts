import { randomBytes } from 'node:crypto'
import { join, sep } from 'node:path'
import type { Baton } from '../../catalog/baton.ts'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { isFolder, pathWithin } from '../../system/files.ts'
import { homeFolder } from '../../system/machine.ts'
import { minute } from '../../system/time.ts'
import { addDevice, type Device, ensureOwnCode, findDevice, isTeammate, noteDeviceSeen, ownName } from '../devices.ts'
import { listSyncedProjects } from '../projects.ts'
import { isOn, requireSyncState } from '../tables/state.ts'
import type { Controls } from '../transport/link.ts'
import { formatFolder, nameOfTarget } from '../transport/transport.ts'
import { chooseStore, readTarget } from '../use.ts'
import { type Checkout, listCheckouts, matchCheckouts } from './checkouts.ts'
import { formatPairingCode, numberOf, pairingCodeOf, readPairingCode } from './code.ts'
import { type Heard, PairingMessages } from './messages.ts'

export interface PairingRequest {
  /** What the other device shows. Without it, this one shows a code. */
  code?: string
  name?: string
  teammate?: boolean
  /** The person's current folder. */
  near: string
}

export interface PairingControls extends Controls {
  showCode(code: string): void
  /** Shows the number on its first line, and throws unless the person agrees. */
  confirm(question: string): Promise<void>
}

const patience = 10 * minute

/** The store, as another machine would name it. An S3 server's address is not carried. */
function carriedStore(store: Store): string | undefined {
  const { target } = requireSyncState(store)
  if (target.kind === 's3' && target.endpoint) return undefined
  const inHome = target.kind === 'folder' && pathWithin(homeFolder(store.machine), target.path)
  return inHome ? `~/${inHome.replaceAll(sep, '/')}` : nameOfTarget(target)
}

/** A folder is used only if it holds a store already: a new one would be shared with nobody. */
async function chooseCarriedStore(store: Store, carried: string, controls: Controls): Promise<void> {
  const target = await readTarget(store.machine, homeFolder(store.machine), { target: carried })
  if (target.kind === 'folder' && !isFolder(join(target.path, formatFolder))) {
    const why = `The other device syncs through ${carried}, which is not here yet. Choose that store as this machine names it.`
    throw new Refusal('sync-off', `${why} \`baton sync use FOLDER\` does that.`)
  }
  await chooseStore(store, target, controls)
}

const silence = (store: Store): Refusal =>
  new Refusal(
    'no-answer',
    `The other device did not answer in 10 minutes, so nothing was paired. Both must use the same store, which here is ${nameOfTarget(requireSyncState(store).target)}. Start again with a new code.`,
  )

interface Meeting {
  messages: PairingMessages
  other: Heard<'hello'>
  number: string
}

/** The joiner speaks first. The inviter reveals its nonce only then, and to one joiner only. */
async function meet(store: Store, request: PairingRequest, controls: PairingControls): Promise<Meeting> {
  const given = request.code === undefined ? undefined : readPairingCode(request.code)
  if (given?.store && !isOn(store)) await chooseCarriedStore(store, given.store, controls)
  const self = { device: ensureOwnCode(store), nonce: randomBytes(32).toString('hex') }
  const code = given?.code ?? pairingCodeOf(self)
  const messages = new PairingMessages(store, code, !given, controls)
  const hello = { step: 'hello', name: ownName(), nonce: self.nonce, teammate: Boolean(request.teammate) } as const
  if (given) await messages.say(hello)
  else controls.showCode(formatPairingCode(code, carriedStore(store)))
  const other = await messages
    .hear('hello', store.machine.now() + patience)
    .finally(() => given && messages.unsay('hello'))
  if (!other) throw silence(store)
  if (!given) await messages.say({ ...hello, answers: other.device })
  else if (pairingCodeOf(other) !== code || other.answers !== self.device) {
    throw new Refusal(
      'code-used',
      'Another device has used that code, so nothing was paired. Start again with a new one.',
    )
  }
  if (other.device === self.device)
    throw new Refusal('own-code', 'That code is from this device. Enter it on the other.')
  messages.peer = other.device
  return { messages, other, number: given ? numberOf(other, self) : numberOf(self, other) }
}

function questionFor(store: Store, { number, other }: Meeting, teammate: boolean): string {
  const reach = teammate
    ? 'As a teammate, it can read only what you send to it by name.'
    : 'It can then read all that this machine sends to your devices.'
  return `${number}\nPair with ${other.name} only if it shows this number too. ${reach} The store is ${nameOfTarget(requireSyncState(store).target)}.`
}

/** Pairs two devices once the person has agreed on both. `shared` is the checkouts that both have, and that are off here. */
export async function pairDevice(
  baton: Baton,
  request: PairingRequest,
  controls: PairingControls,
): Promise<Device & { shared: Checkout[] }> {
  const { store, machine } = baton
  const meeting = await meet(store, request, controls)
  const { messages, other } = meeting
  const teammate = other.teammate || (request.teammate ?? isTeammate(store, other.device))
  let ours: Checkout[]
  let answer: Heard<'answer'> | undefined
  try {
    await controls.confirm(questionFor(store, meeting, teammate))
    controls.progress?.({ label: `Waiting for ${other.name} to confirm`, done: 0 })
    ours = teammate ? [] : await listCheckouts(baton, request.near, controls.signal)
    await messages.say({ step: 'answer', agreed: true, checkouts: ours })
    answer = await messages.hear('answer', machine.now() + patience)
    if (!answer) throw silence(store)
  } catch (error) {
    // If the store fails too, the other side gives up by itself.
    await messages.say({ step: 'answer', agreed: false, checkouts: [] }).catch(() => {})
    throw error
  }
  if (!answer.agreed) {
    await messages.unsay('answer')
    throw new Refusal('refused-there', `It was not confirmed on ${other.name}, so nothing was paired.`)
  }
  addDevice(store, other.device, { name: request.name, teammate })
  noteDeviceSeen(store, other.device, other.name, true)
  // Each side may find a clone of the other's that no agent has worked in yet, so they compare once more.
  const found = teammate ? [] : matchCheckouts(baton, ours, answer.checkouts)
  const theirs = await messages
    .say({ step: 'found', checkouts: found })
    .then(() => messages.hear('found', machine.now() + minute))
    .catch(() => undefined)
  const both = teammate ? [] : matchCheckouts(baton, [...found, ...ours], [...found, ...(theirs?.checkouts ?? [])])
  const on = listSyncedProjects(store).map(({ folder }) => folder)
  return { ...findDevice(store, other.device), shared: both.filter(({ folder }) => !on.includes(folder)) }
}
