import type { Brief } from '../../brief/brief.ts'
import type { Baton } from '../../catalog/baton.ts'
import { readSettings } from '../../store/settings.ts'
import type { Successor } from '../successor/successor.ts'
import { contextLimit } from '../successor/turns.ts'

/** At three or four characters to a token, a packet then fills at most a sixth of the window. */
const charactersForEachToken = 0.5

/** The packet's size: the setting, or less if the successor's model has a small context window. */
export function findPacketSize({ store, catalog }: Baton, { agent, model }: Successor, brief: Brief): number {
  const isSame = agent === brief.agent && (model === null || model === brief.model)
  const seen = (): number | null | undefined =>
    catalog.models().find((one) => one.agent === agent && one.model === (model ?? one.model))?.contextWindow
  const window = (isSame ? brief.contextWindow : seen()) ?? Number.POSITIVE_INFINITY
  return Math.max(contextLimit, Math.min(readSettings(store).packetSize, Math.floor(window * charactersForEachToken)))
}
