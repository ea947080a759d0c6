import { count } from '../../system/text.ts'
import { formatMinute } from '../../system/time.ts'
import type { Brief } from '../brief.ts'
import { endingWords } from '../brief-text.ts'
import { isAnswered, isFinished } from '../next-action.ts'
import { inLine } from '../quoting.ts'

/** How the record ends, in a sentence or two. */
export function stopSentence(brief: Brief): string {
  const { ending, lastActiveAt } = brief
  if (lastActiveAt === null && !brief.lastReply && brief.instructions.length === 0) return 'Nothing is on record.'
  const when = lastActiveAt === null ? '' : `, at ${formatMinute(lastActiveAt)}`
  if (isAnswered(brief) && brief.subagentsRunning > 0)
    return `It had replied${when}, and ${count(brief.subagentsRunning, 'subagent')} that it started had not reported back.`
  if (isFinished(brief) && brief.instructions.at(-1)?.unseen)
    return `It had answered the latest request that it saw${when}. The person had typed more.`
  if (isFinished(brief)) return `It had answered the latest request, and was waiting for the person${when}.`
  if (isAnswered(brief)) return `It stopped after a reply that names a next step${when}. No later step is on record.`
  const how = ending.kind === 'answered' ? 'before it replied' : endingWords[ending.kind]
  const cause = ending.kind === 'error' && ending.message ? ` The error: ${inLine(ending.message, 200)}` : ''
  return `It stopped ${how}${when}. The latest request is not answered yet.${cause}`
}
