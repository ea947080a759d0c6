import { parse } from 'csv-parse/sync'
import { stringify } from 'csv-stringify/sync'
import { messageOf, Refusal } from '../../system/errors.ts'
import { oneLine } from '../../system/text.ts'
import { openShared } from './appending.ts'

const columns = [
  'date',
  'session',
  'branch',
  'completed',
  'left',
  'commits',
  'subagent_tokens_exact',
  'total_tokens_est',
  'duration',
  'memory_saved',
  'handoff_doc',
  'resume_prompt',
  'notes',
] as const

export type LogRow = Record<(typeof columns)[number], string>

interface Layout {
  delimiter: string
  /** The header's cells, which may have been moved, added to or deleted. */
  names: string[]
}

const columnName = (cell: string): string =>
  cell
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_')

function rowsOf(text: string, delimiter: string): string[][] {
  const lenient = { relax_column_count: true, relax_quotes: true, record_delimiter: ['\r\n', '\n', '\r'] }
  return parse(text, { delimiter, ...lenient })
}

/** Finds the header under any title rows, by whichever delimiter a spreadsheet chose. */
function layoutOf(file: string, text: string): Layout {
  let damage = `it has no header like ${columns.join(',')}`
  for (const delimiter of [',', ';', '\t', '|']) {
    try {
      const names = rowsOf(text, delimiter)
        .map((row) => row.map(columnName))
        .find((row) => columns.filter((column) => row.includes(column)).length > columns.length / 2)
      if (names) return { delimiter, names }
    } catch (error) {
      if (delimiter === ',') damage = messageOf(error)
    }
  }
  throw new Refusal('unreadable-log', `No row can be added to ${file}: ${damage}. Mend it or move it away.`)
}

function line(cells: string[], delimiter: string): string {
  // Quoted wherever any spreadsheet might split, and with a ' before whatever it would take for a formula.
  return stringify([cells.map(oneLine)], { delimiter, escape_formulas: true, quoted_match: /[,;|]/, eof: false })
}

/** Throws if the log cannot take a row. Otherwise gives the function that adds one, in the file's own layout. */
export function openLog(file: string): (row: LogRow) => void {
  const log = openShared(file)
  const fresh = log.text.trim() === ''
  const { delimiter, names } = fresh ? { delimiter: ',', names: [...columns] } : layoutOf(file, log.text)
  return (row) => {
    const cells = names.map((name) => (Object.hasOwn(row, name) ? row[name as keyof LogRow] : ''))
    log.append([...(fresh ? [columns.join(',')] : []), line(cells, delimiter)])
  }
}
