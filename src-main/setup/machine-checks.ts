import type { AgentId } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { checkDenied } from '../system/denied.ts'
import { askGit, oldestGit } from '../system/git.ts'
import { homeFolder, type Machine } from '../system/machine.ts'

type Finding = Omit<HealthCheck, 'name'>

/** The latest sessions' folders are those that the person works in. */
const latestSessions = 50

export function checkFolders({ catalog, machine }: Baton): Finding {
  const folders = new Set(catalog.list({ limit: latestSessions }).map(({ cwd }) => cwd))
  const denied = [...folders].flatMap((folder) => checkDenied(machine, folder) ?? [])
  if (denied.length === 0) return { level: 'ok', message: "None of the latest sessions' folders is closed to Baton." }
  return { level: 'problem', message: denied.join('\n') }
}

export function checkGit(machine: Machine): Finding {
  const version = /\d+\.\d+(\.\d+)?/.exec(askGit(machine, homeFolder(machine), '--version') ?? '')?.[0]
  const need = `Checkpoints need git ${oldestGit} or newer to keep uncommitted work.`
  if (!version) return { level: 'problem', message: `Git is not on the PATH. ${need}` }
  const isOld = version.localeCompare(oldestGit, 'en', { numeric: true }) < 0
  return isOld ? { level: 'problem', message: `Git is ${version}. ${need}` } : { level: 'ok', message: `${version}.` }
}

/** `todo`: nothing is broken, but Baton can do more once the person has acted. */
export interface HealthCheck {
  name: string
  /** Set on the check of an agent's profile. */
  agent?: AgentId
  level: 'ok' | 'todo' | 'problem'
  message: string
}
