import { common, createLowlight } from 'lowlight'

/** A run of code in one colour. */
export interface Span {
  text: string
  /** highlight.js's classes. Empty for plain text. */
  className: string
}

const lowlight = createLowlight(common)
lowlight.registerAlias({ json: ['jsonl'], xml: ['vue', 'svelte', 'csproj'], bash: ['shell'] })

type Node = ReturnType<typeof lowlight.highlight>['children'][number]

function spansOf(nodes: Node[], className: string): Span[] {
  return nodes.flatMap((node) => {
    if (node.type === 'element') return spansOf(node.children, [node.properties.className].flat().join(' '))
    return node.type === 'text' ? { text: node.value, className } : []
  })
}

/** The spans of each line. `language` is a name or a file's extension. Undefined for one that is not known. */
export function colourLines(code: string, language: string): Span[][] | undefined {
  if (!lowlight.registered(language)) return undefined
  const lines: Span[][] = [[]]
  for (const { text, className } of spansOf(lowlight.highlight(language, code).children, '')) {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) lines.push([])
      if (part) lines.at(-1)?.push({ text: part, className })
    }
  }
  return lines
}
