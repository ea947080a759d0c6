import type { Event, Outcome } from '../events.ts'
import { type ClaudeRecord, stringOr } from './records.ts'

/** A command or a subagent that was sent to the background. */
export interface BackgroundTask {
  task: string
  /** The id of the call that started it. */
  call: string
  /** Set for a subagent. */
  description?: string
  /** Set once it has ended. */
  outcome?: Outcome
}

const mostJobs = 50
const asking = new Set(['TaskOutput', 'BashOutput', 'AgentOutputTool'])
const stopping = new Set(['TaskStop', 'KillShell', 'KillBash'])

export function startJob(jobs: BackgroundTask[], job: BackgroundTask): void {
  if (jobs.push(job) > mostJobs) jobs.shift()
}

/** The job that a call stops, asks about, or whose output file it shows unfiltered up to its end. */
export function jobReadBy(
  jobs: BackgroundTask[],
  tool: string,
  input: Record<string, unknown>,
): BackgroundTask | undefined {
  if (jobs.length === 0) return undefined
  const shown =
    tool === 'Read' && !input.limit
      ? input.file_path
      : tool === 'Bash' && /^(?:cat|tail) [^|;&]*$/.exec(stringOr(input.command) ?? '')?.[0]
  const task =
    asking.has(tool) || stopping.has(tool)
      ? (input.task_id ?? input.bash_id ?? input.shell_id ?? input.agentId)
      : /([\w-]+)\.output\b/.exec(stringOr(shown) ?? '')?.[1]
  return jobs.find((job) => job.task === task)
}

/** `report` is a subagent's conclusion, or a command's output. */
function endJob(job: BackgroundTask, outcome: Outcome, report?: string): Event[] {
  const { call: id, description, outcome: before } = job
  job.outcome = outcome
  if (description === undefined) return [{ type: 'result', id, outcome, output: report }]
  const isNew = report && outcome === 'passed' && before === undefined
  return [
    { type: 'result', id, outcome },
    ...(isNew ? [{ type: 'conclusion' as const, text: report, description }] : []),
  ]
}

const tagged = (text: string, name: string): string | undefined =>
  new RegExp(`<${name}>([\\s\\S]*?)</${name}>`).exec(text)?.[1]?.trim()

function outcomeOfStatus(status: string | undefined, failed: boolean): Outcome | undefined {
  if (status === 'killed' || status === 'stopped') return 'unknown'
  if (status !== 'completed' && status !== 'failed') return undefined
  return failed || status === 'failed' ? 'failed' : 'passed'
}

/** The events for the result of a call that `jobReadBy` matched to a job. */
export function eventsOfJobCall(
  jobs: BackgroundTask[],
  { tool, task }: Record<string, unknown>,
  record: ClaudeRecord,
  output: string,
): Event[] {
  const job = jobs.find((one) => one.task === task)
  if (!job) return []
  if (stopping.has(String(tool))) return job.outcome ? [] : endJob(job, 'unknown')
  if (!asking.has(String(tool))) {
    const isCommand = job.outcome && job.description === undefined
    return isCommand ? endJob(job, job.outcome as Outcome, stringOr(record.toolUseResult?.file?.content) ?? output) : []
  }
  const outcome = outcomeOfStatus(tagged(output, 'status'), (tagged(output, 'exit_code') ?? '0') !== '0')
  return outcome ? endJob(job, outcome, tagged(output, 'output') ?? tagged(output, 'stdout')) : []
}

/** How a job ended, which mostly only its notification tells. */
export function notifiedEvents(jobs: BackgroundTask[], text: string): Event[] {
  const head = /^<task-notification>([\s\S]*?)(?:<result>|<\/task-notification>)/.exec(text)?.[1]
  if (!head) return []
  const [task = '', call] = [tagged(head, 'task-id'), tagged(head, 'tool-use-id')]
  if (call && !jobs.some((one) => one.task === task)) startJob(jobs, { task, call })
  const job = jobs.find((one) => one.task === task)
  const outcome = outcomeOfStatus(tagged(head, 'status'), /exit code [1-9]\d*\)?<\/summary>/.test(head))
  const report = tagged(text, 'result')
  // Only a subagent's notification has a result.
  if (job && report) job.description ??= tagged(head, 'summary') ?? ''
  return job && outcome ? endJob(job, outcome, report) : []
}
