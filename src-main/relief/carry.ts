import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { parse as parseJson } from 'jsonc-parser'
import { parse as parseToml } from 'smol-toml'
import { readSideFile, tolerating } from '../agents/folders.ts'
import { agents } from '../agents/index.ts'
import { wasReformatted } from '../agents/lines.ts'
import { inProfile, type Profile } from '../agents/profiles.ts'
import { asRecord } from '../agents/values.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings } from '../store/settings.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { clip } from '../system/text.ts'
import { measureContext } from '../team/context.ts'
import type { SuccessorChoice } from '../team/relief-types.ts'
import { findSessionProfile } from '../team/sessions.ts'
import type { Carry } from '../views/packet/parts.ts'
import type { Successor } from './successor.ts'
import type { Warning } from './warning.ts'

const isNearlyFull = (baton: Baton, session: Session): boolean =>
  (measureContext(baton, session).share ?? 0) >= readSettings(baton.store).contextThreshold

/** Why the successor cannot be a copy of the session, or undefined if it can. */
export function findCopyObstacle(session: Session | undefined, { route, agent }: Successor): string | undefined {
  if (route !== 'new') return 'only a new session can be a copy'
  if (!session || session.consulted || !existsSync(session.file)) return "its transcript is not in its agent's store"
  if (session.agent !== agent) return `${agents[agent].name} cannot resume a session of ${agents[session.agent].name}`
  if (wasReformatted(session.file)) return 'an editor has saved its transcript in a form that its agent cannot read'
  return /\.(jsonl|zst|db)$/.test(session.file) ? undefined : 'its transcript is in an older format'
}

export function chooseCarry(
  baton: Baton,
  session: Session | undefined,
  successor: Successor,
  choice: SuccessorChoice,
): Carry {
  const obstacle = findCopyObstacle(session, successor)
  const leavesOut = Boolean(choice.leaveOut?.length)
  if (choice.carry === 'whole' && leavesOut) throw new UsageError('Nothing can be left out of a whole session.')
  if (choice.carry === 'whole' && obstacle)
    throw new Refusal('no-copy', `The session cannot be carried whole: ${obstacle}.`)
  if (choice.carry || !session || obstacle || leavesOut) return choice.carry ?? 'packet'
  // In its own profile, a new session is wanted for the room that it gives.
  const isOwnProfile = findSessionProfile(baton.store, session).folder === successor.profile.folder
  return isOwnProfile || isNearlyFull(baton, session) ? 'packet' : 'whole'
}

/** What a profile gives each of its sessions, by a name for people. */
async function listProvisions(machine: Machine, profile: Profile): Promise<Map<string, string>> {
  const { hooks, ruleFiles } = agents[profile.agent]
  const command = { argv: [], line: '', variables: [] }
  const wiring = (await hooks?.())?.wiring(inProfile(machine, profile), command, command)
  if (!wiring) return new Map()
  const {
    server: { file, table },
    skillsFolder,
  } = wiring
  const settings = tolerating(file, [], () => (file.endsWith('.toml') ? parseToml : parseJson)(readSideFile(file)))
  const named = (kind: string, names: string[] = []): [string, string][] =>
    names.filter((name) => name !== 'baton' && !name.startsWith('.')).map((name) => [`the ${kind} ${name}`, name])
  const rules = ruleFiles.map((name): [string, string] => [
    `the instructions in ${name}`,
    readSideFile(join(skillsFolder, '..', name)).trim(),
  ])
  return new Map([
    ...rules.filter(([, text]) => text),
    ...named('MCP server', Object.keys(asRecord(asRecord(settings)[table]))),
    ...named(
      'skill',
      tolerating(skillsFolder, [], () => readdirSync(skillsFolder)),
    ),
  ])
}

/** Names what the predecessor's profile gave it, and another profile of the same agent lacks. */
export async function findProfileWarnings(machine: Machine, from: Profile, to: Profile): Promise<Warning[]> {
  if (from.agent !== to.agent || from.folder === to.folder) return []
  const [had, has] = [await listProvisions(machine, from), await listProvisions(machine, to)]
  const lacking = [...had].flatMap(([name, value]) => (has.get(name) === value ? [] : name))
  const message = `The profile ${to.name} lacks what ${from.name} has: ${clip(lacking.join(', '), 400)}.`
  return lacking.length > 0 ? [{ code: 'profile-lacks', message }] : []
}
