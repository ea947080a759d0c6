import type { CallEvent } from '../../agents/events.ts'
import { judgeCommand } from '../../record/outcomes.ts'
import { briefPath } from '../../record/paths.ts'
import { plainLines, readPrinted } from '../../record/printed.ts'
import { filesRead, isReadOnlyStep, parseSteps } from '../../record/shell.ts'
import { isSecretFile } from '../../system/secrets/scan.ts'
import type { Brief } from '../brief.ts'
import { blockQuote, escapeUntrusted, inLine } from '../quoting.ts'
import type { Passage } from '../select.ts'
import { startAndEnd } from '../shorten.ts'
import { isSearch } from './searches.ts'

/** The last calls, each list oldest first. */
export interface StepPassages {
  /** The very last, where the turn was not finished: their results are what the agent was about to act on. */
  last: Passage[]
  /** Among those, the ones that failed or have no result. */
  unfinished: Passage[]
  /** Before those, the ones that changed something. */
  earlier: Passage[]
}

const lastCalls = 6
const mostEarlier = 40
const longestText = 4000
/** Tools that keep the agent's own lists or plans, or wait. What they did shows elsewhere. */
const bookkeeping = /todo|^Task|^Agent$|plan|question|ask_user|^ToolSearch$|^write_stdin$|^wait|BashOutput|^Kill/i

/** Without line numbers, colours, blank lines, lines that differ from the last in numbers alone, and shared indentation. */
function tidied(text: string, cwd: string): string {
  const shape = (one = ''): string => one.replace(/\d+/g, '0')
  const lines = plainLines(text.replace(/<system-reminder>[\s\S]*?<\/system-reminder>|<\/?tool_use_error>/g, ''))
    .map((one) => one.replace(/^ *\d+[→\t]/, '').trimEnd())
    .filter(
      (one, index, all) =>
        one !== '' && !(shape(one) === shape(all[index - 1]) && shape(one) === shape(all[index + 1])),
    )
  const indent = lines.reduce((least, one) => Math.min(least, one.search(/\S/)), 40)
  const shown = lines.map((one) => one.slice(indent)).join('\n')
  return cwd.length > 1 ? shown.replaceAll(`cd ${cwd} && `, '').replaceAll(`${cwd}/`, '') : shown
}

interface Step {
  /** The words that name the step, before its command if it has one. */
  verb: string
  command?: string
  /** How it ended, if not well. */
  ending: string
  /** The text that the step wrote, or else its output. */
  text: string
  /** The share of a shortened text that is taken from its start. */
  startShare: number
  /** The step changed something that no other part of the packet tells of. */
  acts: boolean
  isUnfinished: boolean
}

const endings = { passed: '', unknown: '', failed: ', which failed', rejected: ', which was refused and did not run' }

function stepOf(call: CallEvent, cwd: string): Step | undefined {
  const { command, files, subject = '', tool, outcome, running } = call
  const steps = parseSteps(command ?? '')
  const paths = (some: string[]): string => inLine(some.map((file) => briefPath(cwd, file)).join(', '), 300)
  const touchesSecrets = [
    ...(files ?? []),
    subject,
    ...steps.flatMap(({ words, outputs }) => [...words, ...outputs]),
  ].some(isSecretFile)
  const shown = (text = ''): string => (touchesSecrets || running || outcome === 'rejected' ? '' : text)
  const step = {
    ending: running
      ? ', which goes on in the background'
      : outcome
        ? endings[outcome]
        : ', which has no result on record',
    text: shown(call.output),
    startShare: 0.5,
    acts: false,
    isUnfinished: !running && (outcome === undefined || outcome === 'failed'),
  }
  if (call.ownFile) return undefined
  if (files && outcome !== 'passed') return { ...step, verb: `Tried to edit ${paths(files)}`, startShare: 1 }
  if (files) return { ...step, verb: `Wrote in ${paths(files)}`, text: shown(call.written), startShare: 1, acts: true }
  if (command === undefined) {
    if (!subject || bookkeeping.test(tool)) return undefined
    const named = inLine(subject, 160)
    return {
      ...step,
      verb: call.reads
        ? `Read ${paths([subject])}`
        : isSearch(call)
          ? `Searched for \`${named}\``
          : `Called ${inLine(tool, 60)} (${named})`,
    }
  }
  const ran = { ...step, verb: 'Ran', command: touchesSecrets ? command.split('\n', 1)[0] : command, startShare: 0.3 }
  if (steps.every(isReadOnlyStep)) {
    const read = steps.flatMap(filesRead)
    return step.isUnfinished ? ran : { ...step, verb: read.length > 0 ? `Read ${paths(read)}` : 'Looked, and saw' }
  }
  const judged = judgeCommand(steps, outcome ?? 'unknown', readPrinted(command, call.output ?? '', false))
  const failed = judged.outcome === 'failed'
  // Checks, commits and background jobs have their own parts.
  const isCheck = judged.runs.length > 0 && judged.runs.every((run) => run.outcome !== 'unknown')
  if (isCheck)
    return failed ? { ...ran, ending: ', which failed: see the checks', text: '', isUnfinished: true } : undefined
  const isTold =
    running ||
    (outcome === 'passed' &&
      steps.every(
        (one) => isReadOnlyStep(one) || /^(?:git (?:add|commit|push)|gh (?:pr|issue) create)\b/.test(one.text),
      ))
  return isTold ? undefined : { ...ran, ending: failed ? endings.failed : step.ending, acts: outcome !== 'rejected' }
}

function passageOf({ verb, command, ending, text, startShare }: Step, headings: string[], cwd: string): Passage {
  let safe: string | undefined
  return {
    headings,
    length: Math.min(text.length + (command?.length ?? 0), longestText),
    render(length) {
      safe ??= escapeUntrusted(tidied(text, cwd))
      const forCommand = Math.max(160, length / 2, length - safe.length)
      const shown = command === undefined ? '' : inLine(tidied(command, cwd), forCommand)
      const forText = Math.max(length / 2, length - Math.min(shown.length, command?.length ?? 0))
      const run = shown && ` \`${shown}\``
      const quoted = safe && `:\n${blockQuote(startAndEnd(safe, Math.floor(forText), startShare))}`
      return `- ${verb}${run}${ending}${quoted || '.'}`
    },
  }
}

/** Edits of one file that follow each other are one step, and of a command that ran again only the last run counts. */
function withoutRepeats(steps: Step[]): Step[] {
  const kept: Step[] = []
  for (const [index, step] of steps.entries()) {
    const before = kept.at(-1)
    if (step.command === undefined && before?.verb === step.verb) before.text += `\n[…]\n${step.text}`
    else if (!steps.some((later, at) => at > index && later.command !== undefined && later.command === step.command))
      kept.push({ ...step })
  }
  return kept
}

export function buildStepPassages(
  { cwd }: Brief,
  calls: CallEvent[],
  isFinished: boolean,
  stopHeading: string,
): StepPassages {
  const split = isFinished ? calls.length : Math.max(0, calls.length - lastCalls)
  const stepsIn = (some: CallEvent[]): Step[] => some.flatMap((call) => stepOf(call, cwd) ?? [])
  const [lastHeadings, earlierHeadings] = [
    [stopHeading, '\n\nIts last calls, oldest first:'],
    ['\n\n## What it did before, oldest first'],
  ]
  const steps = stepsIn(calls.slice(split))
  const last = steps.map((step) => passageOf(step, lastHeadings, cwd))
  const earlier = withoutRepeats(stepsIn(calls.slice(0, split)).filter(({ acts }) => acts)).slice(-mostEarlier)
  return {
    last,
    unfinished: last.filter((_, index) => steps[index]?.isUnfinished),
    earlier: earlier.map((step) => passageOf(step, earlierHeadings, cwd)),
  }
}
