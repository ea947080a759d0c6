import type { AgentId, Launch } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import { launchInProfile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { type Manifest, totalBytes } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import type { LeftOut } from '../checkpoints/work/omitted.ts'
import { decideSidebar } from '../sidebar/received.ts'
import { redact } from '../system/secrets/redact.ts'
import type { Watch } from '../system/streams.ts'
import { clip, listCounts, listUnder, oneLine } from '../system/text.ts'
import { type HoldingsSummary, summarizeHoldings } from '../team/holdings.ts'
import type { Brief } from '../views/brief.ts'
import type { InstallRoute, Relation } from './imports.ts'
import type { InstallOptions } from './options.ts'
import { type Obstacle, type Plan, planInstall } from './plan.ts'
import type { SessionFileChange } from './session-files.ts'
import { holdsSettings } from './work/barred.ts'
import { describePlan, leftOutOf, planNotes, plannedSteps, summaryOf } from './work/describe.ts'
import { changesAnything, treesOf, type WorkPlan } from './work/plan.ts'

interface WorkPreview {
  plan: WorkPlan
  summary: string
  changes: boolean
  /** Of all its worktrees. */
  steps: ReturnType<typeof plannedSteps>
  leftOut: LeftOut[]
  notes: string[]
  /** Whether it has settings or hooks of the project, which are written only if the person says so. */
  hasSettings: boolean
  text: string
}

/** What an install would do, as plain JSON. */
export interface InstallPreview {
  checkpoint: string
  agent: AgentId
  title: string | null
  /** Who sent it, and from which folder. A capsule is not signed, so for a capsule this is unverified. */
  from: string
  fromCwd: string
  takenAt: number
  bytes: number
  brief: Pick<Brief, 'branch' | 'instructions' | 'filesChanged' | 'todos' | 'lastReply'>
  as: InstallRoute
  /** Why it arrives as a packet, as the start of a sentence. */
  whyPacket?: string
  relation: Relation
  /** What happens to the session, in a sentence. */
  summary: string
  /** Its id here, and how to resume it. Null while it has none, as when it gets a new one on arrival. */
  session: string | null
  launch: Launch | null
  cwd: string | null
  folders: string[]
  refusal: Obstacle | null
  nothingToDo: boolean
  /** Whether the session's own files change, apart from any uncommitted work. */
  installs: boolean
  /** Pass it to the install, which then does exactly this or nothing. */
  fingerprint: string
  changes: Pick<SessionFileChange, 'action' | 'role' | 'file'>[]
  leftOut: string[]
  /** What is dropped from the transcript on its way in, in a sentence. */
  dropped: string | null
  work: WorkPreview | null
  holdings: HoldingsSummary | null
  /** Agreeing also approves its arrival and resumes it. */
  resumes: boolean
  warnings: string[]
  /** The devices whose copy is fenced once this machine takes the session. Only sync has any. */
  fences?: string | null
}

function summariseOwn({ relation, conversation }: Plan): string {
  if (!conversation) return 'The conversation stays as it is.'
  if (relation === 'new') return 'The transcript is gone from its agent, and comes back.'
  return relation === 'ahead'
    ? 'The transcript has lost its end, which comes back.'
    : "The session's missing side files come back."
}

function summarise(plan: Plan, agent: string, own: boolean | undefined): string {
  const { route, relation, local, placement, nothingToDo, conversation, workWaits } = plan
  if (own && (!conversation || (route === 'session' && relation !== 'diverged'))) return summariseOwn(plan)
  if (route === 'consult') return 'It becomes readable and searchable in Baton. No agent sees it.'
  if (relation === 'behind') return 'The copy here has all of this conversation and more, and stays as it is.'
  if (nothingToDo && !workWaits) return 'The same copy is here already. There is nothing to do.'
  if (route === 'packet' && conversation) {
    return `${plan.whyPacket}, so it arrives as a packet: a relief for you to approve, and a transcript to read.`
  }
  if (relation === 'same')
    return `The same conversation is here already, and ${placement?.vetted ? 'moves with its work' : 'stays as it is'}.`
  if (relation === 'ahead') return 'It is ahead of the copy here, which is fast-forwarded.'
  if (relation === 'new') return `It is new here, and is installed in ${agent}.`
  return `It has diverged from the copy here. Both are kept: ${local?.id} stays as it is, and this becomes a session of its own.`
}

export function launchOf(
  { machine }: Baton,
  { agent, model }: Manifest,
  { route, placement, cwd, profile }: Plan,
): Launch | null {
  if (route !== 'session' || !placement || !cwd) return null
  const request = { cwd, session: placement.id, model: model ?? undefined }
  return launchInProfile(machine, profile, (inProfile) => agents[agent].resume(inProfile, request))
}

/** The sender redacted it, but the sender may not have been Baton. */
function shortBrief({ branch, instructions, filesChanged, todos, lastReply }: Brief): InstallPreview['brief'] {
  const safe = <T extends { text: string }>(each: T): T => ({ ...each, text: redact(each.text) })
  return {
    branch,
    filesChanged,
    instructions: instructions.map(safe),
    todos: todos.map(safe),
    lastReply: lastReply && safe(lastReply),
  }
}

export function previewOf(baton: Baton, manifest: Manifest, plan: Plan, options: InstallOptions): InstallPreview {
  const { placement, work, documents, relation, cwd, folders, refusal, nothingToDo, warnings } = plan
  const holdings = plan.arrives ? documents.holdings : null
  const inSidebar =
    plan.conversation &&
    plan.route === 'session' &&
    !options.own &&
    decideSidebar(baton.store, manifest.agent) === 'yes'
  const named = placement && [manifest.nativeId, plan.local?.id].includes(placement.id)
  return {
    checkpoint: manifest.id,
    agent: manifest.agent,
    title: manifest.title && redact(manifest.title),
    from: options.from ?? manifest.source.name,
    fromCwd: manifest.cwd,
    takenAt: manifest.takenAt,
    bytes: totalBytes(manifest),
    brief: shortBrief(documents.brief),
    as: plan.route,
    whyPacket: plan.whyPacket,
    relation,
    summary: summarise(plan, agents[manifest.agent].name, options.own),
    session: named ? placement.id : null,
    launch: named ? launchOf(baton, manifest, plan) : null,
    cwd,
    folders,
    refusal,
    nothingToDo,
    installs: plan.conversation,
    fingerprint: plan.fingerprint,
    changes: (placement?.changes ?? []).map(({ action, role, file }) => ({ action, role, file })),
    leftOut: placement?.leftOut ?? [],
    dropped: placement?.vetted
      ? 'Whatever in the transcript would set the system prompt or the permission mode is dropped. The original is kept as a checkpoint.'
      : null,
    work: work && {
      plan: work,
      summary: summaryOf(work),
      changes: changesAnything(work),
      steps: plannedSteps(work),
      leftOut: leftOutOf(work),
      notes: planNotes(work),
      hasSettings:
        !options.own &&
        treesOf(work).some(({ steps, skipped }) =>
          [...steps, ...skipped.filter(({ why }) => why === 'settings')].some(({ path }) => holdsSettings(path)),
        ),
      text: describePlan(work),
    },
    holdings: summarizeHoldings(holdings),
    resumes: Boolean(options.resume) && plan.route === 'session' && !plan.workWaits,
    warnings: [
      ...warnings,
      ...(inSidebar && (relation !== 'ahead' || !named) ? ["It is added to the sidebar of its agent's own app."] : []),
    ],
  }
}

export async function previewInstall(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  watch: Watch = {},
): Promise<InstallPreview> {
  return previewOf(baton, snapshot.manifest, await planInstall(baton, snapshot, options, watch), options)
}

const listed = (heading: string, lines: string[]): string[] => listUnder(heading, lines.map(oneLine), 12)

function describeHoldings({ instance, claims, notes, messages }: HoldingsSummary, resumes: boolean): string[] {
  const arrives = resumes ? 'goes on here' : 'arrives as a relief for you to approve'
  const held = listCounts({ claim: claims.length, note: notes, message: messages })
  return [`${instance} ${arrives}${held && `, with ${held}`}.`, ...listed('Claims:', claims)]
}

export function describePreview(preview: InstallPreview): string {
  const { brief, holdings, changes } = preview
  const asked = brief.instructions.map(({ text }) => `- ${clip(oneLine(text), 200)}`)
  const open = brief.todos.filter(({ status }) => status !== 'completed').map(({ text }) => `- ${clip(text, 200)}`)
  // List the files that other sessions share first, so that shortening the list never hides them.
  const shared = ({ role }: (typeof changes)[number]): number => Number(role !== 'memory' && role !== 'transcript')
  const paragraphs = [
    [
      `${oneLine(preview.title ?? 'Untitled')} (${agents[preview.agent].name})`,
      oneLine(
        `From ${preview.from}, ${preview.fromCwd}, ${new Date(preview.takenAt).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
      ),
    ],
    listed(`Asked (${asked.length}):`, asked.length > 4 ? [...asked.slice(0, 1), '…', ...asked.slice(-3)] : asked),
    listed('Open todos:', open),
    [
      preview.summary,
      ...(preview.cwd ? [`Folder: ${preview.cwd}`] : []),
      ...(preview.dropped ? [preview.dropped] : []),
    ],
    listed(
      'Session files:',
      changes.toSorted((a, b) => shared(a) - shared(b)).map(({ action, file }) => `${action} ${file}`),
    ),
    preview.session || changes.length === 0
      ? []
      : ['It gets a new id as it arrives, and its files are named after that.'],
    listed('Not installed:', preview.leftOut),
    preview.work ? [preview.work.text] : [],
    preview.work?.leftOut.some(({ why }) => why.startsWith('settings')) && preview.work.hasSettings
      ? ['To write its settings and hooks too, add --with-settings.']
      : [],
    holdings ? describeHoldings(holdings, preview.resumes) : [],
    preview.resumes ? [`It is then resumed in ${agents[preview.agent].name}.`] : [],
    preview.fences
      ? [
          `Taking it fences the copy on ${preview.fences}. Unless Baton is set up there, nothing will stop or tell that agent.`,
        ]
      : [],
    [...preview.warnings, ...(preview.refusal ? [preview.refusal.message] : [])],
  ]
  return paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')
}
