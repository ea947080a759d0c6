import type { Check, Instruction } from '../record/record.ts'
import { clip, count, oneLine } from '../system/text.ts'
import type { Brief } from './brief.ts'
import { isRequest } from './instructions.ts'

export const checkName = ({ step, folder }: Check): string =>
  `\`${clip(oneLine(step), 120)}\`${folder && ` in ${clip(folder, 120)}`}`

/** A session that starts from an approved plan has no other request. */
export const latestRequest = ({ instructions }: Pick<Brief, 'instructions'>): Instruction | undefined =>
  instructions.findLast((one) => isRequest(one) && !one.unseen) ?? instructions.findLast(({ kind }) => kind === 'plan')

/** Whether the agent ended its turn with a reply, after all that it was asked. */
export function isAnswered({ ending, lastReply, instructions }: Brief): boolean {
  const asked = instructions.findLast(({ kind, unseen }) => kind !== 'shell' && !unseen)
  return ending.kind === 'answered' && lastReply !== null && Number(lastReply.ref) > Number(asked?.ref ?? 0)
}

const intention =
  /^(?:(?:ok(?:ay)?|now|next|then|first|so),? )*(?:let me (?!know)|let['’]s |I['’]ll |I will |I['’]m (?:now )?(?:going to|about to) |I (?:still )?need to )|^(?:next(?: steps?| up)?|remaining|still to do|todo)\W*:\W*\w|^(?:the )?next step is /i
const nextHeading = /^\W*(?:next steps?|what['’]s next|next up|remaining(?: work)?|still to do|left to do)\W*$/i
const listMark = /^\s*(?:[-*•]|\d+[.)])\s+/

/** The step that a reply announces at its end, or the question that it asks. The words are the agent's own. */
function announcedIn(reply: string): { text: string; asks: boolean } | undefined {
  const lines = reply
    .slice(-3000)
    .split('\n')
    .filter((line) => line.trim() !== '')
  const sentences = (lines.at(-1) ?? '').replace(listMark, '').split(/(?<=[.!?])\s+/)
  const question = sentences.findLast((sentence) => /[?？]\W*$/.test(sentence))
  if (question) return { text: question, asks: true }
  const start = sentences.findIndex((sentence) => intention.test(sentence.replaceAll('*', '')))
  // In any language, a reply that ends in a colon leads up to a step.
  if (start >= 0 || /[:：]$/.test(reply.trimEnd())) return { text: sentences.slice(start).join(' '), asks: false }
  const heading = lines.findLastIndex((line) => nextHeading.test(line))
  const first = heading >= 0 && lines.length - heading <= 8 ? lines[heading + 1] : undefined
  return first && !first.startsWith('```') ? { text: first.replace(listMark, ''), asks: false } : undefined
}

/** Whether the turn is over: older records cannot tell a reply that ends one from a remark that leads to a step. */
export const isFinished = (brief: Brief): boolean =>
  isAnswered(brief) && brief.subagentsRunning === 0 && announcedIn(brief.lastReply?.text ?? '')?.asks !== false

/**
 * The latest check that still fails, unless a whole run of its kind has passed in its folder since. A check of some
 * files counts only if a runner's own words show the failure, since its arguments may just have been wrong.
 */
function failingCheck({ checks }: Brief): Check | undefined {
  return checks.findLast(
    ({ outcome, superseded, partial, kind, folder, lines }, index) =>
      outcome === 'failed' &&
      (!partial || lines.length > 0) &&
      !superseded &&
      !(
        partial &&
        checks
          .slice(index)
          .some(
            (later) => later.kind === kind && later.folder === folder && later.outcome === 'passed' && !later.partial,
          )
      ),
  )
}

const quotedStart = (text: string): string => `“${clip(oneLine(clip(text, 2000)), 400)}”`

/**
 * The next action, taken only from the transcript: an unanswered request, else what the last reply announced or asked,
 * else a failing check. Open todos are not used, since agents leave them open long after the work is done. Pass
 * `request` to refer to the unanswered request by that name instead of quoting it.
 */
export function nextAction(brief: Brief, request?: string): { text: string; check?: string } | null {
  const { lastReply, ending } = brief
  const latest = latestRequest(brief)
  const isCurrent = lastReply && Number(lastReply.ref) > Number(latest?.ref ?? 0)
  const announced = isCurrent ? announcedIn(lastReply.text) : undefined
  if (latest && !isAnswered(brief)) {
    const named =
      latest.kind === 'plan' ? 'the approved plan' : (request ?? `the latest request, ${quotedStart(latest.text)}`)
    const verb = ending.kind === 'interrupted' ? 'The person interrupted it: ask before you go on with' : 'Finish'
    const step =
      announced?.asks === false
        ? ` The step that it last announced, and may have begun: ${quotedStart(announced.text)}`
        : ''
    return { text: `${verb} ${named}.${step}` }
  }
  const queued = brief.instructions.findLast(({ unseen, ref }) => unseen && Number(ref) > Number(latest?.ref ?? 0))
  if (queued) return { text: `Take up what the person typed and the agent had not seen: ${quotedStart(queued.text)}` }
  if (brief.subagentsRunning > 0 && !announced?.asks)
    return { text: `Find out what ${count(brief.subagentsRunning, 'subagent')} did that had not reported back.` }
  if (announced?.asks)
    return { text: `Get the person's answer to the agent's question: ${quotedStart(announced.text)}` }
  if (announced) return { text: `Go on with what the last reply announced: ${quotedStart(announced.text)}` }
  const failed = failingCheck(brief)
  if (!failed) return null
  const { length } = failed.editedSince
  if (length === 0 && failed.possiblyChangedBy)
    return {
      text: `Run ${checkName(failed)} again: it failed, and files may have changed since.`,
      check: `${checkName(failed)} passes.`,
    }
  const text =
    length > 0
      ? `Run ${checkName(failed)} again: it failed, and ${count(length, 'file')} changed since.`
      : `Find out why ${checkName(failed)} fails.`
  return { text, check: `${checkName(failed)} passes.` }
}
