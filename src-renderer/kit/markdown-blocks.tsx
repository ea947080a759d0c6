import MarkdownIt, { type Token } from 'markdown-it'
import { createElement, Fragment, memo, type ReactNode } from 'react'
import { desktop } from '../core/desktop.ts'
import { Coloured, type Marker } from './colour.tsx'
import { attempt, toast } from './toast.tsx'

// Anyone may have written the text. HTML stays text, no image loads, and a link only gives its address to copy.
// A reference's definition would be hidden, so it stays text too.
const parser = new MarkdownIt({ html: false, breaks: true }).disable(['image', 'reference'])
parser.normalizeLink = (address) => address
parser.normalizeLinkText = (text) => text

async function copyAddress(text: string): Promise<void> {
  await desktop('copy', { text })
  toast(`Copied ${text}`)
}

function Address({ address, children }: { address: string; children?: ReactNode }): ReactNode {
  const copy = (): unknown => attempt(() => copyAddress(address))
  return (
    // biome-ignore lint/a11y/useSemanticElements: a button element cannot break across lines
    <span
      role="button"
      tabIndex={0}
      className="address"
      title={`Copy ${address}`}
      onClick={copy}
      onKeyDown={({ key }) => key === 'Enter' && copy()}
    >
      {children}
    </span>
  )
}

const cellsIn = (row: string): number =>
  row
    .replace(/^[\s>]*\|?|\|\s*$/g, '')
    .replaceAll('\\|', '')
    .split('|').length

function element(open: Token, children: ReactNode[], lines: string[], mark: Marker): ReactNode {
  const { tag, hidden, map } = open
  const row = (map && tag === 'tr' && lines[map[0]]) || ''
  // Markdown drops the cells that a row has too many. Nothing of a transcript may be hidden.
  if (row && cellsIn(row) > children.length)
    return createElement('tr', null, <td colSpan={children.length}>{mark(row)}</td>)
  if (hidden) return createElement(Fragment, null, ...children)
  if (tag === 'a') return createElement(Address, { address: String(open.attrGet('href')) }, ...children)
  // A reply's headings are no part of the window's outline.
  if (/^h\d$/.test(tag)) return createElement('p', { className: `heading ${tag}` }, ...children)
  const align = String(open.attrGet('style') ?? '').replace('text-align:', '') || undefined
  return createElement(tag, { start: open.attrGet('start') ?? undefined, 'data-align': align }, ...children)
}

function leaf({ type, content, info, children }: Token, lines: string[], mark: Marker): ReactNode {
  if (children) return draw(children, lines, mark)
  if (type === 'code_inline') return <code>{mark(content)}</code>
  if (type === 'softbreak' || type === 'hardbreak') return <br />
  if (type === 'hr') return <hr />
  if (type !== 'fence' && type !== 'code_block') return mark(content)
  return (
    <pre>
      <Coloured language={info.trim().split(/[\s:]/, 1)[0] ?? ''} mark={mark}>
        {content.replace(/\n$/, '')}
      </Coloured>
    </pre>
  )
}

/** The parser gives a flat list, in which tokens open and close elements. */
function draw(tokens: Token[], lines: string[], mark: Marker): ReactNode {
  const parents: { open: Token; siblings: ReactNode[] }[] = []
  let children: ReactNode[] = []
  for (const token of tokens) {
    const parent = token.nesting < 0 && parents.pop()
    if (parent) {
      parent.siblings.push(element(parent.open, children, lines, mark))
      children = parent.siblings
    } else if (token.nesting > 0) {
      parents.push({ open: token, siblings: children })
      children = []
    } else children.push(leaf(token, lines, mark))
  }
  return createElement(Fragment, null, ...children)
}

/** The parser leaves out what is nested deeper than its limit, so such a text is shown as it was written. */
const isTooDeep = ({ level }: Token): boolean => level >= (parser.options.maxNesting ?? 0) - 1

export const MarkdownBlocks = memo(({ text, mark = String }: { text: string; mark?: Marker }): ReactNode => {
  const tokens = parser.parse(text, {})
  if (tokens.some(isTooDeep)) return mark(text)
  return <div className="markdown">{draw(tokens, text.split(/\r\n?|\n/), mark)}</div>
})
