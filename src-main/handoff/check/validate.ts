import { redact } from '../../system/secrets/redact.ts'
import { clip, oneLine } from '../../system/text.ts'
import { documentTexts, type HandoffDocument } from '../document.ts'
import type { CheckedStatement } from './evidence.ts'
import { type Finding, fieldName, flag, refuse } from './findings.ts'
import { leaningPhrase } from './wording.ts'

export interface FloorContext {
  /**
   * Set for Baton's own draft, which only repeats the transcript and may not know the next action. Nothing in it is
   * refused.
   */
  fromRecord: boolean
  /** The person's own words along the chain. */
  personsWords: string[]
  statements: CheckedStatement[]
}

const personalPath =
  /(?<![\w.~/-])(?:file:\/\/)?(?:\/(?:home|Users)\/[^\s/]+|\/root(?=\/)|(?:\/mnt)?\/[a-z]\/Users\/[^\s/]+|[A-Za-z]:[\\/]+Users[\\/]+[^\s\\/]+)/
/** Where a person's request is repeated without quotation marks. */
const repeatsRequest = /^(objective|goal|constraints)/
/** Commands, paths and names, which are not prose. */
const literal = /\.evidence\[|^(ownPaths|doNotStage|drafts|model)/

function missingParts({ objective, state, next, disposition }: HandoffDocument): Finding[] {
  const findings: Finding[] = []
  if (objective === '') {
    findings.push(refuse('no-objective', 'objective', 'There is no objective. Say what the work as a whole is for.'))
  }
  if (state.length === 0) {
    const message = 'There is no state. Add at least one statement of what is done, in progress, blocked or unknown.'
    findings.push(refuse('no-state', 'state', message))
  }
  if (disposition !== 'complete' && !/^(?!(?:unknown|none|n\/a|tbd|todo)\.?$).*[\p{L}\d]/isu.test(next?.text ?? '')) {
    const message =
      'There is no next action. Name the first thing to do (when blocked: what would unblock it), or set the disposition to complete.'
    findings.push(refuse('no-next-action', 'next', message))
  }
  return findings
}

function leaningWords(document: HandoffDocument, personsWords: string[]): Finding[] {
  const isPersons = (text: string): boolean => {
    const words = oneLine(text).replace(/^["“]|["”…]$/g, '')
    return personsWords.some((typed) => oneLine(typed).includes(words))
  }
  return documentTexts(document).flatMap(({ text, at }) => {
    const phrase = literal.test(at) ? undefined : leaningPhrase(text)
    if (!phrase || ((repeatsRequest.test(at) || /^["“]/.test(text)) && isPersons(text))) return []
    const message = `${fieldName(at)} says "${phrase}", but its reader never saw this conversation. Write out what that refers to.`
    return [refuse('leans-on-conversation', at, message)]
  })
}

function privateParts(document: HandoffDocument): Finding[] {
  return documentTexts(document).flatMap(({ text, at }) => {
    const findings: Finding[] = []
    const safe = redact(text)
    if (safe !== text) {
      const message = `${fieldName(at)} holds what looks like a secret, which a commit redacts. Say where it is kept instead.`
      findings.push(flag('secret', at, message))
    }
    const path = personalPath.exec(safe)?.[0]
    if (path) {
      const message = `${fieldName(at)} holds a personal absolute path (${path}). Write it relative to the project, or from ~.`
      findings.push(flag('personal-path', at, message))
    }
    return findings
  })
}

function weakEvidence({ at, text, verdict, reason, lacksEvidence }: CheckedStatement): Finding[] {
  const quoted = `${fieldName(at)} ("${clip(oneLine(redact(text)), 60)}")`
  if (verdict === 'contradicted') {
    return [flag('contradicted', at, `${quoted} is contradicted: ${reason}. Run it again, or say what really holds.`)]
  }
  if (verdict === 'stale') return [flag('stale', at, `${quoted} is stale: ${reason}. Check it again, or say so.`)]
  if (!lacksEvidence) return []
  const message = `${quoted} has no evidence: ${reason}. Cite run:COMMAND, commit:SHA or file:PATH:LINE, or mark it as a guess.`
  return [flag('no-evidence', at, message)]
}

/** Checks a handoff. Findings that refuse a commit come first, then those that are only flagged. */
export function validateHandoff(document: HandoffDocument, context: FloorContext): Finding[] {
  const refusals = context.fromRecord
    ? []
    : [...missingParts(document), ...leaningWords(document, context.personsWords)]
  return [...refusals, ...privateParts(document), ...context.statements.flatMap(weakEvidence)]
}

export const isValidHandoff = (findings: Finding[]): boolean => findings.every(({ level }) => level !== 'refused')
