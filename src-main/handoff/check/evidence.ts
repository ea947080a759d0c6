import { checksIn, nameOfCheck } from '../../record/checks.ts'
import { absolutePath } from '../../record/paths.ts'
import type { Check, Command, Ref } from '../../record/record.ts'
import { clip, count, oneLine } from '../../system/text.ts'
import type { Brief } from '../../views/brief.ts'
import { type HandoffDocument, type Statement, statementsOf } from '../document.ts'
import { mentionsFailure, reportedSuccesses, reportsFailure, type Success } from './wording.ts'

/** Best first. */
const verdicts = ['proven', 'unverified', 'stale', 'contradicted'] as const
export type Verdict = (typeof verdicts)[number]

/** Something that a person can open. */
export type Proof =
  { kind: 'transcript'; ref: Ref } | { kind: 'commit'; sha: string } | { kind: 'file'; path: string; line?: number }

export type Citation = Proof | { kind: 'run'; command: string } | { kind: 'external' }

export interface Judgement {
  verdict: Verdict
  /** A clause that completes "because …". */
  reason: string
  proof?: Proof
}

export interface CheckedStatement extends Omit<Statement, 'evidence'> {
  at: string
  verdict: Verdict
  reason: string
  evidence: (Judgement & { citation: string })[]
  /** The statement says that something is done or passes, and cites nothing that could show it. */
  lacksEvidence: boolean
}

/** What citations are checked against. */
export interface Sources {
  brief: Brief
  /** Judges citations that the brief cannot: a commit, a file, or a record that is not a command. */
  judge(proof: Proof): Judgement
}

export function parseCitation(citation: string): Citation {
  const [, kind, rest = ''] = /^(run|transcript|commit|file|external):\s*(.*)$/s.exec(citation) ?? [
    '',
    'file',
    citation,
  ]
  if (kind === 'run') return { kind, command: rest }
  if (kind === 'transcript') return { kind, ref: rest }
  if (kind === 'commit') return { kind, sha: rest }
  if (kind === 'external' || /^\w+:\/\//.test(rest)) return { kind: 'external' }
  const [, path = rest, line] = /^(.+?):(\d+)(?:[-:]\d+)?$/.exec(rest) ?? []
  return { kind: 'file', path, ...(line && { line: Number(line) }) }
}

const unverified = (reason: string): Judgement => ({ verdict: 'unverified', reason })
const named = ({ command, step = command, folder }: Run): string =>
  `\`${clip(oneLine(step), 80)}\`${folder ? ` in ${folder}` : ''}`
const runsOf = (brief: Brief): Command[] => [...brief.subagents.flatMap((work) => work.commands), ...brief.commands]

type Run = Command & Partial<Check>

/** The worst first: a failure, then no known outcome, then a pass with edits since. */
const badness = ({ outcome, editedSince = [], possiblyChangedBy }: Run): number =>
  outcome === 'failed' ? 3 : outcome !== 'passed' ? 2 : Number(editedSince.length > 0 || !!possiblyChangedBy)

const worstRun = (runs: Run[]): Run | undefined => runs.toReversed().sort((a, b) => badness(b) - badness(a))[0]

/** The last runs of the checks in a command, however their output was piped then or now. */
function lastChecks(command: string, { checks, cwd }: Brief): Check[] {
  return checksIn(command).flatMap((step) => {
    const named = checks.filter((check) => checksIn(check.step).some((one) => nameOfCheck(one) === nameOfCheck(step)))
    const there = named.filter(({ folder }) => absolutePath(cwd, folder) === absolutePath(cwd, step.folder))
    // A citation may leave out the `cd` that led to the folder.
    return there.length > 0 || step.folder !== '' ? there : named
  })
}

/** Of the checks that share one command line, those that a statement names, else those of the kinds that it reports on. */
function meantBy(statement: string, checks: Check[]): Check[] {
  const kinds = reportedSuccesses(statement).map(({ kind }) => kind)
  const choices = [
    checks.filter(({ step }) => statement.includes(`\`${clip(oneLine(step), 120)}\``)),
    checks.filter(({ step }) => statement.includes(step)),
    checks.filter(({ kind }) => kinds.includes(kind)),
  ]
  return choices.find(({ length }) => length > 0) ?? checks
}

/** The newest run of the cited command, since that is what holds now. */
function citedRun(citation: Citation, brief: Brief, statement: string, kind?: Check['kind']): Run | undefined {
  const ofKind = (checks: Check[]): Check[] =>
    meantBy(
      statement,
      checks.filter((check) => check.kind === (kind ?? check.kind)),
    )
  const cited =
    citation.kind === 'transcript' && worstRun(ofKind(brief.checks.filter(({ ref }) => ref === citation.ref)))
  if (cited) return cited
  const runs = runsOf(brief)
  const atRef = citation.kind === 'transcript' ? runs.find(({ ref }) => ref === citation.ref) : undefined
  const wanted = citation.kind === 'run' ? citation.command : atRef?.command
  if (!wanted) return undefined
  // The cited command may have been the last step of `cd app && …`, whose outcome is its own.
  const forms = (command: string): string[] => [command, command.split('&&').at(-1) ?? ''].map(oneLine)
  return (
    worstRun(ofKind(lastChecks(wanted, brief))) ??
    runs.findLast(({ command }) => forms(command).includes(oneLine(wanted)))
  )
}

function judgeRun(run: Run, expected: 'passed' | 'failed' | undefined): Judgement {
  const proof: Proof = { kind: 'transcript', ref: run.ref }
  if (run.outcome === 'rejected') return { ...unverified(`${named(run)} was rejected and never ran`), proof }
  if (run.outcome === 'unknown')
    return { ...unverified(`the outcome of ${named(run)} is not in the record, or its output does not show it`), proof }
  const told = `the last run of ${named(run)} ${run.outcome}`
  if (expected && run.outcome !== expected) return { verdict: 'contradicted', reason: told, proof }
  const edited = run.editedSince ?? []
  if (edited.length === 0 && run.possiblyChangedBy) {
    const later = clip(oneLine(run.possiblyChangedBy), 80)
    return { verdict: 'stale', reason: `${told}, but \`${later}\` ran after it and may have changed files`, proof }
  }
  if (edited.length === 0) return { verdict: 'proven', reason: told, proof }
  const files = `${edited.slice(0, 3).join(', ')}${edited.length > 3 ? ', …' : ''}`
  return { verdict: 'stale', reason: `${told}, but ${count(edited.length, 'file')} changed after it (${files})`, proof }
}

/** None where the words leave it open: "fixed the failing test" may cite the run before or the run after. */
function expectedOutcome({ text, status }: Statement): 'passed' | 'failed' | undefined {
  if (!mentionsFailure(text)) return status === 'done' ? 'passed' : undefined
  return status !== 'done' && reportsFailure(text) && reportedSuccesses(text).length === 0 ? 'failed' : undefined
}

function judgeCitation(text: string, statement: Statement, sources: Sources | undefined): Judgement {
  const citation = parseCitation(text)
  if (citation.kind === 'external') return unverified('its source is outside Baton')
  if (!sources) return unverified('no session was named to check it against')
  const run = citedRun(citation, sources.brief, statement.text)
  // The latest run decides, but a proof opens the entry that it cites.
  if (run)
    return { ...judgeRun(run, expectedOutcome(statement)), ...(citation.kind === 'transcript' && { proof: citation }) }
  return citation.kind === 'run' ? unverified('the transcript has no run of that command') : sources.judge(citation)
}

const checkNames: Record<Check['kind'], string> = {
  tests: 'the tests',
  lint: 'the linter',
  types: 'the type check',
  build: 'the build',
}

/** A statement that checks pass is judged by the worst of their last runs, whatever else it cites. */
function judgeSuccess({ kind, partial }: Success, { text, evidence }: Statement, brief: Brief | undefined): Judgement {
  if (!brief) return unverified(`no run of ${checkNames[kind]} could be checked`)
  const checks = brief.checks.filter((check) => check.kind === kind && !check.superseded)
  const cited = evidence.flatMap((one) => citedRun(parseCitation(one), brief, text, kind) ?? [])
  const citedCheck = cited.find((run) => run.kind === kind)
  // A partial run that passed before the last full run adds nothing.
  const lastWhole = checks.findLastIndex((check) => !check.partial)
  const telling = checks.filter((check, index) => !check.partial || check.outcome === 'failed' || index > lastWhole)
  // The project may run its checks by a script that no brief recognises.
  const run = (partial ? (citedCheck ?? checks.at(-1)) : worstRun(telling)) ?? cited.find((one) => !one.kind)
  if (!run) return unverified(`the transcript has no run of ${checkNames[kind]}`)
  const judgement = judgeRun(run, 'passed')
  if (!partial && !citedCheck && lastWhole < 0 && run.kind && judgement.verdict === 'proven')
    return { ...judgement, ...unverified(`only a part of ${checkNames[kind]} was run, with ${named(run)}`) }
  if (!partial || citedCheck || checks.length < 2) return judgement
  return { ...judgement, ...unverified(`it does not say which run of ${checkNames[kind]} it means`) }
}

const worst = (judgements: Judgement[]): Judgement | undefined =>
  judgements.toSorted((a, b) => verdicts.indexOf(b.verdict) - verdicts.indexOf(a.verdict))[0]

const citesRun = ({ citation }: { citation: string }): boolean => /^(run|transcript):/.test(citation)
const isExternal = (citation: string): boolean => parseCitation(citation).kind === 'external'
const sameProof = (a: Judgement, b: Judgement): boolean => JSON.stringify(a.proof) === JSON.stringify(b.proof)

function checkStatement(statement: Statement & { at: string }, sources: Sources | undefined): CheckedStatement {
  const { text, status, guess, at } = statement
  const asserts = status !== 'unknown' && /^(state|facts)/.test(at)
  const successes = asserts ? reportedSuccesses(text).map((one) => judgeSuccess(one, statement, sources?.brief)) : []
  const cited = statement.evidence.map((citation) => ({ citation, ...judgeCitation(citation, statement, sources) }))
  // The run that decides a report of success is shown as evidence, cited or not.
  const found = successes.flatMap((run) =>
    run.proof?.kind === 'transcript' ? [{ ...run, citation: `transcript:${run.proof.ref}` }] : [],
  )
  const evidence = [...found, ...cited].filter(
    (one, index, all) => !one.proof || all.findIndex((other) => sameProof(one, other)) === index,
  )
  const judged = worst([...successes, ...evidence]) ?? unverified('it cites nothing')
  const { verdict, reason } = guess && judged.verdict === 'proven' ? unverified('it is a guess') : judged

  // With no session to look in, a citation of the right kind is taken on trust.
  const lacksRun = successes.some(({ proof }) => !proof) && (!!sources || !cited.some(citesRun))
  const lacksSource = !evidence.some(({ citation, proof }) => proof || !sources || isExternal(citation))
  const lacksEvidence = asserts && !guess && (lacksRun || (lacksSource && (status ?? 'done') === 'done'))
  return { ...statement, verdict, reason, evidence, lacksEvidence }
}

/** Each statement is judged alone, so a missing source spoils only what cites it. */
export function checkStatements(document: HandoffDocument, sources?: Sources): CheckedStatement[] {
  return statementsOf(document).map((statement) => checkStatement(statement, sources))
}
