import type { Baton } from '../catalog/baton.ts'
import type { SessionRecord } from '../record/record.ts'
import { largestPacket, readSettings } from '../store/settings.ts'
import type { Relief } from '../team/relief-types.ts'
import { compactSize } from '../views/packet/compose.ts'
import type { Successor } from './successor.ts'
import { contextLimit } from './turns.ts'

/** A packet may fill this share of the successor's context window. */
const shareOfWindow = 0.2
/** Counting bytes keeps the share true for scripts in which one character is a token. */
const bytesForEachToken = 4
/** In tokens: the smallest window among the agents' usual models. */
const assumedWindow = 128_000

function bytesForEachCharacter({ instructions, said }: SessionRecord): number {
  const sample = [...instructions.slice(-200), ...said.slice(-200)].map(({ text }) => text.slice(0, 2000)).join(' ')
  return Buffer.byteLength(sample) / sample.length || 1
}

const hadFullContext = ({ cause, reasons }: Relief): boolean =>
  cause === 'context' || reasons.some((reason) => /context|compaction/.test(reason))

/**
 * The most characters that a packet may have: a fifth of the successor's context window, within the person's setting.
 * A relief of a full context is meant to free room, so its packet stays compact.
 */
export function findPacketSize(
  { store, catalog }: Baton,
  relief: Relief,
  { agent, model }: Successor,
  record: SessionRecord,
): number {
  const isSame = agent === record.agent && (model === null || model === record.model)
  const seen = (): number | null | undefined =>
    catalog.models().find((one) => one.agent === agent && one.model === (model ?? one.model))?.contextWindow
  const { packetSize } = readSettings(store)
  // A size that the person chose outranks a guess at the window.
  const guess = packetSize < largestPacket ? Number.POSITIVE_INFINITY : assumedWindow
  const window = (isSame ? record.contextWindow : seen()) ?? guess
  const share = Math.floor((window * shareOfWindow * bytesForEachToken) / bytesForEachCharacter(record))
  return Math.max(contextLimit, Math.min(packetSize, share, hadFullContext(relief) ? compactSize : share))
}
