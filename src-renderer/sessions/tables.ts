export interface MarkdownTable {
  head: string[]
  alignments: ('left' | 'center' | 'right')[]
  rows: string[][]
}

/** A wider one is left as text, since short rows are filled up and would multiply its cells. */
const mostColumns = 30

const cellsOf = (line: string): string[] =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll('\\|', '|'))

function tableAt(lines: string[], start: number): MarkdownTable | undefined {
  const [first = '', second = ''] = lines.slice(start, start + 2)
  if (!first.includes('|') || !second.includes('|')) return undefined
  const [head, rules] = [cellsOf(first), cellsOf(second)]
  if (head.length !== rules.length || head.length > mostColumns || !rules.every((rule) => /^:?-+:?$/.test(rule)))
    return undefined
  const rows: string[][] = []
  for (let at = start + 2; lines[at]?.includes('|'); at++) {
    const cells = cellsOf(lines[at] ?? '')
    // Markdown drops the cells that a row has too many. Nothing of a transcript may be hidden.
    rows.push([...cells.slice(0, head.length - 1), cells.slice(head.length - 1).join(' | ')])
  }
  const alignments = rules.map((rule) => (!rule.endsWith(':') ? 'left' : rule.startsWith(':') ? 'center' : 'right'))
  return { head, alignments, rows }
}

/** A text as its Markdown tables and what lies between them. */
export function splitTables(text: string): (string | MarkdownTable)[] {
  const lines = text.split('\n')
  const pieces: (string | MarkdownTable)[] = []
  let from = 0
  for (let at = 0; at < lines.length; at++) {
    const table = tableAt(lines, at)
    if (!table) continue
    pieces.push(lines.slice(from, at).join('\n'), table)
    at += table.rows.length + 1
    from = at + 1
  }
  return [...pieces, lines.slice(from).join('\n')]
}
