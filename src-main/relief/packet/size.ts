import type { Brief } from '../../brief/brief.ts'
import type { Baton } from '../../catalog/baton.ts'
import { readSettings } from '../../store/settings.ts'
import type { Successor } from '../successor/successor.ts'
import { contextLimit } from '../successor/turns.ts'
import { argumentBytes, canWriteSession } from '../successor/written-session.ts'

/** At three or four characters to a token, a packet then fills at most a sixth of the window. */
const charactersForEachToken = 0.5
const mostBytesOfCharacter = 3

/**
 * The packet's size: the setting, or less if the successor's model has a small context window or the packet must fit a
 * command line.
 */
export async function findPacketSize(
  { store, catalog, machine }: Baton,
  { agent, model, profile, route }: Successor,
  brief: Brief,
): Promise<number> {
  const isSame = agent === brief.agent && (model === null || model === brief.model)
  const seen = (): number | null | undefined =>
    catalog.models().find((one) => one.agent === agent && one.model === (model ?? one.model))?.contextWindow
  const window = (isSame ? brief.contextWindow : seen()) ?? Number.POSITIVE_INFINITY
  const onCommandLine = machine.platform === 'win32' ? contextLimit : argumentBytes / mostBytesOfCharacter
  const delivered =
    route !== 'new' || (await canWriteSession(machine, profile)) ? Number.POSITIVE_INFINITY : onCommandLine
  return Math.max(
    contextLimit,
    Math.min(readSettings(store).packetSize, Math.floor(window * charactersForEachToken), delivered),
  )
}
