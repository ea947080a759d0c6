import type { Brief, Check } from '../../brief/brief.ts'
import type { Passage } from '../../brief/select.ts'
import { startAndEnd } from '../../brief/shorten.ts'
import { count } from '../../system/text.ts'
import { blockQuote, escapeUntrusted, inLine, line } from './quoting.ts'

const headings = ['\n\n## Checks, each at its last run']
const mostChecks = 12
const verdicts = { passed: 'passed', failed: 'FAILED', unknown: 'has no known outcome', rejected: 'did not run' }

function checkPassage({ step, folder, outcome, ref, editedSince, lines, error = '' }: Check): Passage {
  const edited = editedSince.length > 2 ? count(editedSince.length, 'file') : editedSince.join(' and ')
  const since = edited ? `${inLine(edited, 200)} changed since` : 'no edit since'
  const head = `- [${ref}] \`${inLine(step, 200)}\`${folder && ` in ${inLine(folder, 200)}`} ${verdicts[outcome]}; ${since}.`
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
export function checkPassages({ checks, filesChanged }: Brief): Passage[] {
  if (checks.length === 0)
    return filesChanged.length > 0 ? [line(headings, () => 'No test, linter or build was run on its edits.')] : []
  const isMoot = (check: Check, index: number): boolean =>
    check.superseded ||
    (check.partial &&
      check.outcome !== 'failed' &&
      checks.some((later, at) => at > index && later.kind === check.kind && !later.partial))
  const latest = checks.filter((check, index) => !isMoot(check, index)).reverse()
  const failing = latest.filter(({ outcome }) => outcome === 'failed')
  return [...new Set([...failing.slice(0, mostChecks / 2), ...latest])].slice(0, mostChecks).map(checkPassage)
}
