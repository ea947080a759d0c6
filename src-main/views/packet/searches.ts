import type { CallEvent } from '../../agents/events.ts'
import { briefPath } from '../../record/paths.ts'
import { operandsOf, parseSteps } from '../../record/shell.ts'
import { inLine, listPassage } from '../quoting.ts'
import type { Passage } from '../select.ts'
import { stateHeading } from './state.ts'

const mostSearches = 25
const mostFiles = 12
const searchTool = /^(?:grep|glob|rg|grep_search|search_file_content)$/i
const pathAtStart = /^(?:\.\/)?([^\s:]+\.\w{1,8})(?::|-\d+-|$)/gm

export const isSearch = ({ tool }: CallEvent): boolean => searchTool.test(tool)

function patternsOf(call: CallEvent): string[] {
  if (call.command === undefined) return isSearch(call) && call.subject ? [call.subject] : []
  return parseSteps(call.command)
    .filter(
      ({ program, isFilter, words }) => /^(?:e?grep|rg)$/.test(program) && !isFilter && !words.includes('--files'),
    )
    .flatMap((step) => operandsOf(step, /^(?:-[ABCgtm]|--glob|--type|--include)$/).slice(0, 1))
}

/** The agent's last searches, and the files that matched. A successor need not search for these again. */
export function searchPassages(calls: CallEvent[], cwd: string): Passage[] {
  const headings = [stateHeading, '\n\nWhat it searched for, latest first:']
  const searches = new Map<string, string[]>()
  for (const call of calls.toReversed()) {
    const patterns = searches.size < mostSearches && call.outcome === 'passed' ? patternsOf(call) : []
    const sought = patterns.map((pattern) => `\`${inLine(pattern.replaceAll('\\|', '|'), 160)}\``).join(' and ')
    const files = [...(call.output ?? '').matchAll(pathAtStart)].map(([, file = '']) => briefPath(cwd, file))
    // A search within one file finds no new files, so it is listed only if it looked for identifiers.
    const tells = files.length > 0 || /[a-z][A-Z]|\w_\w/.test(sought)
    if (sought && tells && !searches.has(sought)) searches.set(sought, [...new Set(files)].slice(0, mostFiles))
  }
  return [...searches].map(([sought, files]) => listPassage(headings, () => `- ${sought}`, ', found in ', files))
}
