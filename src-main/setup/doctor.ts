import { existsSync } from 'node:fs'
import { findHookObstacle } from '../agents/hook-obstacle.ts'
import { listProfiles, type Profile, profileLabel } from '../agents/profiles.ts'
import { shimFile } from '../agents/shim.ts'
import type { Baton } from '../catalog/baton.ts'
import { describeUnkept, findUnkept } from '../checkpoints/history.ts'
import { Store, storeFile } from '../store/store.ts'
import { readSyncStatus } from '../sync/status.ts'
import { messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { listProblems } from '../system/problems.ts'
import { count } from '../system/text.ts'
import { readTeamStatus } from '../team/status.ts'
import { describeUnstopped } from '../team/status-text.ts'
import { checkFolders, checkGit, type HealthCheck } from './machine-checks.ts'
import { planSetup } from './setup.ts'

type Finding = Omit<HealthCheck, 'name'>

const ok = (message: string): Finding => ({ level: 'ok', message })
const todo = (message: string): Finding => ({ level: 'todo', message })
const problem = (message: string): Finding => ({ level: 'problem', message })

/** A check that throws is reported as a problem. */
async function check(name: string, look: () => Finding | Promise<Finding>): Promise<HealthCheck> {
  try {
    return { name, ...(await look()) }
  } catch (error) {
    return { name, ...problem(messageOf(error)) }
  }
}

async function checkProfile(store: Store, profile: Profile, cwd: string): Promise<Finding> {
  const { machine } = store
  if (!existsSync(profile.folder)) return ok('Not used on this machine.')
  const lacking = await planSetup(store, [profile], {})
  if (lacking.length > 0) {
    const begun = (await planSetup(store, [profile], 'undo')).length > 0
    const names = lacking.map(({ part }) => part.name).join(', ')
    return todo(
      `${begun ? `Missing or out of date: ${names}` : 'Not set up, so claims do not block it'}. Run \`baton setup\`.`,
    )
  }
  const obstacle = await findHookObstacle(machine, profile, cwd)
  if (obstacle) return (obstacle.code === 'no-program' ? problem : todo)(obstacle.message)
  return ok(`Hooks, MCP server and skill are set up, through ${shimFile(machine)}.`)
}

async function checkClaims(baton: Baton): Promise<Finding> {
  const { claims, unstopped } = await readTeamStatus(baton)
  if (unstopped.length > 0) return todo(unstopped.map(describeUnstopped).join('\n'))
  return ok(claims.some(({ worktree }) => worktree) ? 'Every claim on files is enforced.' : 'No file is claimed.')
}

function checkDatabase(machine: Machine): Finding {
  const file = storeFile(machine)
  // A connection of its own that hardly waits, since a lock that stays held is a finding.
  const store = new Store(machine, 3000)
  try {
    store.write(() => {})
    const verdict = store.database.pragma('quick_check', { simple: true })
    return verdict === 'ok' ? ok(`${file} is sound.`) : problem(`${file} is damaged: ${verdict}`)
  } catch (error) {
    return problem(`${file}: ${messageOf(error)}`)
  } finally {
    store.close()
  }
}

async function checkSessions({ catalog }: Baton): Promise<Finding> {
  const { sessions } = await catalog.refresh()
  const unreadable = catalog.unreadable()
  const lines = [
    ...unreadable.map(({ file, message }) => (message.includes(file) ? message : `${file}: ${message}`)),
    ...catalog
      .misnamed()
      .map(
        ({ file, recordedId }) =>
          `${file} holds the records of session ${recordedId}. Baton lists it by its file's name.`,
      ),
  ]
  if (lines.length === 0) return ok(`${count(sessions, 'session')} can be read.`)
  const more = lines.length > 10 ? [`and ${lines.length - 10} more`] : []
  const details = [...lines.slice(0, 10), ...more]
  if (unreadable.length === 0) return todo(details.join('\n'))
  return problem([`${count(unreadable.length, 'file')} cannot be read:`, ...details].join('\n'))
}

async function checkHistory(baton: Baton): Promise<Finding> {
  const unkept = await findUnkept(baton)
  if (unkept.sessions.length === 0) return ok('Baton has a copy of every session that has ended.')
  return (unkept.expiring > 0 ? todo : ok)(`${describeUnkept(unkept)} \`baton keep\` copies them.`)
}

async function checkSync(baton: Baton): Promise<Finding> {
  const { summary, faults } = await readSyncStatus(baton)
  return faults.length > 0 ? problem(faults.join('\n')) : ok(summary)
}

/** A project's own settings can turn hooks off, so each agent is checked as if it were started in `cwd`. */
export async function diagnose(baton: Baton, cwd: string): Promise<HealthCheck[]> {
  const { machine } = baton
  const database = await check('Database', () => checkDatabase(machine))
  // Most checks read the database, and would only repeat its failure or wait for its lock.
  const isUsable = database.level === 'ok'
  const checks = [
    ...(await Promise.all(
      (isUsable ? listProfiles(machine) : []).map(async (profile) => ({
        ...(await check(profileLabel(machine, profile), () => checkProfile(baton.store, profile, cwd))),
        agent: profile.agent,
      })),
    )),
    await check('Git', () => checkGit(machine)),
    database,
    ...(isUsable
      ? [
          await check('Sessions', () => checkSessions(baton)),
          await check('Claims', () => checkClaims(baton)),
          await check('Folders', () => checkFolders(baton)),
          await check('History', () => checkHistory(baton)),
          await check('Sync', () => checkSync(baton)),
        ]
      : []),
  ]
  const recorded = listProblems(machine)
    .filter(({ message }) => !checks.some((made) => made.message.includes(message)))
    .map(({ source, message, at }) => ({ name: source, ...problem(`${message} (${new Date(at).toISOString()})`) }))
  return [...checks, ...recorded]
}

/** What the person must still do before these profiles use what set-up installed. */
export async function listRemainingSteps(store: Store, chosen: Profile[], cwd: string): Promise<string[]> {
  const findings = await Promise.all(chosen.map((profile) => checkProfile(store, profile, cwd)))
  return findings.flatMap(({ level, message }) => (level === 'ok' ? [] : [message]))
}
