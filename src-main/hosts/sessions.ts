import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { isFolder } from '../system/files.ts'
import { remembering } from '../system/remembering.ts'
import { clip, oneLine, printable } from '../system/text.ts'
import { listChainSessions } from '../team/chain-sessions.ts'
import { findSessionInstance } from '../team/instances.ts'
import { type ProjectIdentity, readProjectIdentity, sameProject } from '../team/projects.ts'
import { findSession, readProcessSettings } from '../team/sessions.ts'
import { withTeam } from '../team/titles.ts'
import { type HostSession, mostListed } from './messages.ts'

/** Each folder costs two runs of git, so only the newest sessions are looked at. */
const mostSeen = 500

const plain = (text: string): string => clip(printable(oneLine(text)), 300)

function describe({ store }: Baton, { id, agent, status, title, cwd }: Session): HostSession {
  const hasLeft = findSessionInstance(store, id)?.state === 'replaced'
  const hasCome = [id, ...listChainSessions(store, id)].some((one) => readProcessSettings(store, one).arrived)
  return {
    id,
    title: plain(title ?? 'Untitled'),
    detail: plain(`${agents[agent].name}, ${hasLeft ? 'taken already' : status}, in ${cwd}`),
    arrived: hasCome && !hasLeft,
  }
}

/** The sessions that the machine `from` could take, newest first: the one that it names, else those of its project. */
export async function listGivable(
  baton: Baton,
  { from, session, project }: { from: string; session?: string; project?: ProjectIdentity },
): Promise<HostSession[]> {
  const { catalog, machine } = baton
  if (session) return [describe(baton, await findSession(baton, session, '/'))]
  await catalog.refresh()
  const identityOf = remembering((folder: string) => readProjectIdentity(machine, folder))
  return withTeam(baton, catalog.list().slice(0, mostSeen))
    .filter(({ consulted, kept, replacedBy }) => !consulted && !kept && (replacedBy ?? from) === from)
    .filter(({ cwd }) => !project || (isFolder(cwd) && sameProject(identityOf(cwd), project)))
    .slice(0, mostListed)
    .map((one) => describe(baton, one))
}
