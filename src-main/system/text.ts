/** Shows control characters as their pictures (␛), so that text from outside cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/[^\P{Cc}\n\t]/gu, (control) => {
    const code = control.charCodeAt(0)
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd'
  })
}

/** At most `length` UTF-16 units, ending in … if cut, and never inside a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, Math.max(0, length - 1)).replace(/[\ud800-\udbff]$/, '')}…`
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim()
}

/** `count(2, 'claim')` is "2 claims". */
export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number} ${number === 1 ? noun : plural}`
}

/** A heading and its indented lines, or nothing if there are none. */
export function listUnder(heading: string, lines: string[], most = 40): string[] {
  const more = lines.length > most ? [`and ${lines.length - most} more`] : []
  const shown = [...lines.slice(0, most), ...more].map((line) => `  ${line.replaceAll('\n', ' ')}`)
  return lines.length === 0 ? [] : [heading, ...shown]
}

/** "2 claims and 1 note". What there is none of is left out, so it may be empty. */
export const listCounts = (counts: Record<string, number>): string =>
  new Intl.ListFormat('en-GB').format(
    Object.entries(counts).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : [])),
  )
