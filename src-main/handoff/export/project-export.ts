import { existsSync, lstatSync, mkdirSync, rmSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Baton } from '../../catalog/baton.ts'
import { Refusal } from '../../system/errors.ts'
import { pathWithin, realPath, unlessMissing, writeFileAtomic } from '../../system/files.ts'
import { askGit, runGitSync } from '../../system/git.ts'
import type { Machine } from '../../system/machine.ts'
import { redact } from '../../system/secrets/redact.ts'
import { clip, oneLine } from '../../system/text.ts'
import { locateFolder } from '../../system/worktree.ts'
import type { Brief } from '../../views/brief.ts'
import type { Handoff } from '../handoff.ts'
import { formatDay, provenanceOf } from '../render.ts'
import { openShared } from './appending.ts'
import { type HandoffExport, resumePrompt } from './export.ts'
import { type LogRow, openLog } from './session-log.ts'

const folder = 'docs/handoffs'

export interface ProjectExportOptions {
  scope?: string
  /** Relative to the project. */
  coordinationFile?: string
  commit: boolean
}

/** Paths are relative to `worktree`. */
interface ExportPlan {
  worktree: string
  date: string
  handoff: string
  resumePrompt: string
  log: string
  coordinationFile: string | null
}

const slugOf = (text: string): string =>
  [...text.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, '-')].slice(0, 40).join('').replace(/^-|-$/g, '')

/** Follows symlinks, so that a cloned repository cannot point the export at other files. */
function requireInside(worktree: string, path: string): string {
  const file = realPath(resolve(worktree, path))
  const inner = pathWithin(worktree, file)
  const dangling = unlessMissing(() => lstatSync(file))?.isSymbolicLink()
  if (!inner || dangling || /(^|\/)\.git(\/|$)/i.test(inner)) {
    throw new Refusal('outside-project', `${path} is not a file of the project ${worktree}. Nothing was written.`)
  }
  return inner
}

/** Chooses names that no file has, and throws unless the export can go ahead. */
function planExport(machine: Machine, brief: Brief, options: ProjectExportOptions): ExportPlan {
  if (!existsSync(brief.cwd)) throw new Refusal('no-folder', `The session's folder ${brief.cwd} is gone.`)
  const { worktree } = locateFolder(machine, brief.cwd)
  if (options.commit && askGit(machine, worktree, 'rev-parse', '--git-dir') === undefined) {
    throw new Refusal('no-repository', `${worktree} is no git repository, so nothing can be committed there.`)
  }
  const date = formatDay(machine.now())
  const scope = slugOf(options.scope ?? brief.title ?? '') || 'session'
  const log = requireInside(worktree, `${folder}/session-log.csv`)
  openLog(join(worktree, log))
  const coordinationFile = options.coordinationFile ? requireInside(worktree, options.coordinationFile) : null
  for (let number = 1; ; number++) {
    const stem = `${folder}/${date}-${scope}${number > 1 ? `-${number}` : ''}`
    const [handoff, prompt] = [
      requireInside(worktree, `${stem}-handoff.md`),
      requireInside(worktree, `${stem}-resume-prompt.md`),
    ]
    if (![handoff, prompt].some((path) => existsSync(join(worktree, path)))) {
      return { worktree, date, handoff, resumePrompt: prompt, log, coordinationFile }
    }
  }
}

function describePlan(plan: ExportPlan, { commit }: ProjectExportOptions, { findings }: Handoff): string {
  return [
    `In ${plan.worktree}:`,
    `  write ${plan.handoff}`,
    `  write ${plan.resumePrompt}`,
    `  add a row to ${plan.log}`,
    ...(plan.coordinationFile ? [`  add a line to ${plan.coordinationFile}`] : []),
    ...(commit ? ['  commit these files, and no others'] : []),
    ...findings.filter(({ code }) => code === 'personal-path').map(({ message }) => `Mind: ${message}`),
  ].join('\n')
}

function durationOf({ startedAt, lastActiveAt }: Brief): string {
  if (startedAt === null || lastActiveAt === null) return 'n/a'
  const minutes = Math.round((lastActiveAt - startedAt) / 60_000)
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`
}

function rowOf(plan: ExportPlan, handoff: Handoff, brief: Brief): LogRow {
  const { state, next, disposition } = handoff.document
  const { main, subagents } = brief.tokens
  const cell = (texts: string[], empty: string): string => clip(redact([...new Set(texts)].join(' / ')), 600) || empty
  const done = handoff.statements
    .filter(({ status, at }) => status === 'done' && at.startsWith('state'))
    .map(({ text, verdict }) => (verdict === 'proven' ? text : `${text} (${verdict})`))
  const open = state.filter(({ status }) => status && status !== 'done' && status !== 'unknown')
  return {
    date: plan.date,
    session: brief.id,
    branch: handoff.branch ?? 'n/a',
    completed: cell(done, 'n/a'),
    left: cell(
      [...(next ? [next] : []), ...open].map(({ text }) => text),
      disposition === 'complete' ? 'nothing' : 'n/a',
    ),
    commits: brief.commits.map(({ sha }) => sha.slice(0, 10)).join(' ') || 'none',
    subagent_tokens_exact: String(subagents ?? 'n/a'),
    total_tokens_est: String(main === null ? 'n/a' : main + (subagents ?? 0)),
    duration: durationOf(brief),
    memory_saved: cell(
      brief.memoryFiles.map((file) => basename(file)),
      'none',
    ),
    handoff_doc: plan.handoff,
    resume_prompt: plan.resumePrompt,
    notes: `${disposition}; ${provenanceOf(handoff)}`,
  }
}

/** Under the store's write lock, so that two exports neither take one name nor both write the header. */
function writeExport(baton: Baton, { brief, handoff, body }: HandoffExport, options: ProjectExportOptions): ExportPlan {
  return baton.store.write(() => {
    const plan = planExport(baton.machine, brief, options)
    const at = (path: string): string => join(plan.worktree, path)
    const title = oneLine(brief.title ?? brief.id)
    // These belong to the project, so they get its usual modes and not Baton's private ones.
    for (const path of [plan.handoff, plan.coordinationFile ?? plan.log])
      mkdirSync(dirname(at(path)), { recursive: true })
    const coordination = plan.coordinationFile ? openShared(at(plan.coordinationFile)) : undefined
    try {
      writeFileAtomic(at(plan.handoff), `# Handoff: ${title}\n\n${body}\n`, 0o666)
      writeFileAtomic(at(plan.resumePrompt), resumePrompt(body), 0o666)
      openLog(at(plan.log))(rowOf(plan, handoff, brief))
    } catch (error) {
      // Windows locks a log that is open in a spreadsheet. Trying again should not leave two sets of files.
      for (const path of [plan.handoff, plan.resumePrompt]) rmSync(at(path), { force: true })
      throw error
    }
    coordination?.append([`- ${plan.date}: ${handoff.instance ?? brief.id} handed off "${title}". See ${plan.handoff}`])
    return plan
  })
}

const filesOf = (plan: ExportPlan): string[] =>
  [plan.handoff, plan.resumePrompt, plan.log, plan.coordinationFile].filter((path) => path !== null)

/** Commits the exported files alone; whatever else is staged stays staged. Returns the commit. */
async function commitExport(machine: Machine, plan: ExportPlan): Promise<string> {
  const paths = filesOf(plan)
  const message = `Add the handoff ${basename(plan.handoff, '-handoff.md')}`
  for (const command of [['add'], ['commit', '--quiet', '--only', '-m', message]]) {
    for (let attempt = 1; ; attempt++) {
      const { status, stderr, stdout } = runGitSync(machine, plan.worktree, [
        '--literal-pathspecs',
        ...command,
        '--',
        ...paths,
      ])
      if (status === 0) break
      if (attempt === 40 || !/index\.lock|cannot lock ref/.test(stderr)) {
        const cause = oneLine(stderr || stdout || 'it gave no reason')
        throw new Refusal(
          'not-committed',
          `${plan.handoff} and the rest were written, but git did not commit them: ${cause}`,
        )
      }
      await setTimeout(50 + Math.random() * 150)
    }
  }
  return askGit(machine, plan.worktree, 'log', '-1', '--format=%H', '--', plan.handoff) ?? ''
}

export async function exportToProject(
  baton: Baton,
  exported: HandoffExport,
  options: ProjectExportOptions,
  confirm?: (preview: string) => Promise<void>,
): Promise<{ text: string; files: string[]; commit: string | null }> {
  await confirm?.(describePlan(planExport(baton.machine, exported.brief, options), options, exported.handoff))
  const plan = writeExport(baton, exported, options)
  const commit = options.commit ? await commitExport(baton.machine, plan) : null
  const files = filesOf(plan)
  const done = commit ? `Committed as ${commit.slice(0, 10)}` : 'Written'
  return { text: [`${done} in ${plan.worktree}:`, ...files].join('\n  '), files, commit }
}
