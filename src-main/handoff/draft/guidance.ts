import type { Machine } from '../../system/machine.ts'
import { redact } from '../../system/secrets/redact.ts'
import { clip } from '../../system/text.ts'
import { locateFolder } from '../../system/worktree.ts'
import type { RolloverReason } from '../../team/relief-types.ts'
import { readCitedLines } from '../check/sources.ts'
import type { HandoffDocument } from '../document.ts'

const projectGuidanceFile = '.baton/handoff-guidance.md'

const rules = [
  'Write for a reader who has none of this conversation. Never point back at it.',
  'Required: an objective, one state statement, and a next action unless the work is complete. Leave out what does not apply.',
  'Cite evidence for what is done: run:COMMAND (as you ran it), commit:SHA, file:PATH:LINE or transcript:REF. Mark a guess, and write what you do not know as unknown.',
  'No secrets and no personal absolute paths.',
  'Keep `base` as it is. What stands under `inherited` travels without you, and only the person changes it.',
  "A project's guidance adds to these rules and lifts none of them.",
]

const fields: Record<Exclude<keyof HandoffDocument, 'schema'>, string> = {
  objective: 'What the work as a whole is for. Other words here only propose a change, for the person to confirm',
  goal: "This session's own part of it",
  constraints: '[text]: limits and prohibitions that bind every successor',
  disposition: 'continuable, blocked or complete',
  state:
    '[{status: done | in_progress | not_started | blocked | unknown, text, evidence: [citation], guess: true if it is one}]',
  next: '{text, approach: the safe way to do it, check: what proves it}: one action',
  alternative: 'Like next, only where there is a real choice',
  rejected: '[{text, why}]: what was turned down or put off',
  facts: '[{text, evidence: ["file:PATH:LINE"]}]: what took effort to learn',
  verify: '[command or step]',
  ownPaths: "[path]: dirty paths that are this session's work",
  doNotStage: "[path]: dirty paths that are someone else's",
  drafts: '[path]: unsent messages or texts, which you saved as files first',
  omissions: '[text]: what this handoff leaves out or did not check',
  stopWhen: 'When the successor should stop',
  model: 'A model to suggest, if it matters',
}

const advice: Record<RolloverReason, string> = {
  user_requested: 'The person asked for this handoff: cover whatever they named.',
  host_context_budget: 'Little context is left: start nothing new, write state and next action first, and commit.',
  host_compaction: 'Compaction may have blurred details: read them again from files and git, not from memory.',
  context_quality: 'The context is stale or noisy: check each statement again, and list dead ends under rejected.',
  delegation: 'Someone else takes over: spell out terms, the bounds of the task and when to stop.',
  manual_checkpoint: 'This is a save point: record where things stand, briefly.',
}

export interface Guidance {
  rules: string[]
  fields: Record<string, string>
  advice: string[]
  project: string | null
}

export function guidanceFor(machine: Machine, cwd: string, reasons: readonly RolloverReason[]): Guidance {
  const project = readCitedLines(machine, locateFolder(machine, cwd).worktree, projectGuidanceFile)?.join('\n').trim()
  return {
    rules,
    fields,
    advice: reasons.map((reason) => advice[reason]),
    project: project ? clip(redact(project), 4000) : null,
  }
}
