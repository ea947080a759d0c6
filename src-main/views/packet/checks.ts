import type { Check, SessionRecord } from '../../record/record.ts'
import { count } from '../../system/text.ts'
import type { Brief } from '../brief.ts'
import { blockQuote, escapeUntrusted, inLine, line, listPassage } from '../quoting.ts'
import type { Passage } from '../select.ts'
import { startAndEnd } from '../shorten.ts'
import type { PacketSource } from './source.ts'

const mostChecks = 12
const verdicts = { passed: 'passed', failed: 'FAILED', unknown: 'has no known outcome', rejected: 'did not run' }

function changesSince({ editedSince, possiblyChangedBy }: Check): string {
  const edited = editedSince.length > 2 ? count(editedSince.length, 'file') : editedSince.join(' and ')
  if (edited) return `${inLine(edited, 200)} changed since`
  return possiblyChangedBy ? `possibly stale, since \`${inLine(possiblyChangedBy, 80)}\` ran later` : 'no edit since'
}

function checkPassage(headings: string[], check: Check, place: string, since: string): Passage {
  const { step, folder, outcome, lines, error = '' } = check
  const head = `- [${place}] \`${inLine(step, 200)}\`${folder && ` in ${inLine(folder, 200)}`} ${verdicts[outcome]}; ${since}.`
  const stating = (outcome === 'passed' ? lines.slice(-1) : lines).filter((one) => !error.includes(one))
  return {
    headings,
    length: error.length,
    render(length) {
      const quoted = [startAndEnd(escapeUntrusted(error), length, 1), ...stating.map(escapeUntrusted)].filter(Boolean)
      return [head, ...quoted.map(blockQuote)].join('\n')
    },
  }
}

/** Failing checks first, then the latest. A partial run that passed is left out once the whole suite has run. */
function tellingChecks(checks: Check[]): Check[] {
  const isMoot = (check: Check, index: number): boolean =>
    check.superseded ||
    (check.partial &&
      check.outcome !== 'failed' &&
      checks.some(
        (later, at) => at > index && later.kind === check.kind && !later.partial && later.outcome !== 'unknown',
      ))
  const latest = checks.filter((check, index) => !isMoot(check, index)).reverse()
  const failing = latest.filter(({ outcome }) => outcome === 'failed')
  return [...new Set([...failing.slice(0, mostChecks / 2), ...latest])].slice(0, mostChecks)
}

export function checkPassages({ checks, writes }: SessionRecord, shown: Brief): Passage[] {
  const headings = ['\n\n## Checks, each at its last run']
  if (checks.length === 0)
    return writes.length > 0 ? [line(headings, () => 'No test, linter or build was run on its edits.')] : []
  return tellingChecks(shown.checks).map((check) => checkPassage(headings, check, check.ref, changesSince(check)))
}

/** The commits, checks and files of the sessions before the predecessor. The latest session comes first. */
export function earlierWorkPassages({ links, leftOut }: PacketSource): Passage[] {
  return links
    .slice(0, -1)
    .reverse()
    .flatMap(({ instance, work }) => {
      if (!work) return []
      const headings = [`\n\n## What ${inLine(instance, 64)} did, earlier in the chain`]
      const list = (label: string, items: string[]): Passage[] =>
        items.length > 0 && !leftOut.includes('state')
          ? [listPassage(headings, () => `- ${label}, latest first`, ': ', items)]
          : []
      const checks = leftOut.includes('checks') ? [] : tellingChecks(work.checks.toReversed())
      return [
        ...list(
          'Its commits',
          work.commits.map(({ sha, subject }) => [sha, subject].filter(Boolean).join(' ')),
        ),
        ...list('Files that it changed', work.files),
        ...checks.map((check) =>
          checkPassage(headings, check, inLine(`${instance} ${check.ref}`, 90), 'the work has gone on since'),
        ),
      ]
    })
}
