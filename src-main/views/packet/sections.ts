/** A stretch of a packet. `person` is what stands in person tags, which may span lines that look like anything. */
export type PacketBlock =
  | { kind: 'quote'; text: string }
  /** A reply that is short enough to share a line with its label. */
  | { kind: 'reply'; text: string }
  /** What a tool printed, read or wrote. `language` is the extension of the file that it is from, or empty. */
  | { kind: 'code'; text: string; language: string }
  | { kind: 'lines'; parts: { text: string; person: boolean }[] }

export interface PacketSection {
  /** Empty for what comes before the first heading. */
  title: string
  blocks: PacketBlock[]
}

/** A step is an item of a list, and quotes a tool. Any other label introduces what an agent wrote. */
function quotationAfter(label: string, text: string): PacketBlock {
  if (!label.startsWith('- ')) return { kind: 'quote', text }
  return { kind: 'code', text, language: /^- (?:Wrote in|Read) .*\.(\w+):$/.exec(label)?.[1] ?? '' }
}

/** Parts a packet into its sections, quotations and the person's words, for reading. It drops only the envelope. */
export function sectionsOfPacket(packet: string): PacketSection[] {
  const body = packet.replace(/^<baton-packet [^>]*>\n|\n<\/baton-packet>$/g, '')
  const sections: PacketSection[] = [{ title: '', blocks: [] }]
  for (const [line] of body.matchAll(/(?:<person>.*?<\/person>|[^\n])+/gs)) {
    const { blocks } = sections.at(-1) as PacketSection
    const last = blocks.at(-1)
    if (line.startsWith('## ')) sections.push({ title: line.slice(3), blocks: [] })
    else if (line.startsWith('>') && (last?.kind === 'quote' || last?.kind === 'code'))
      last.text += `\n${line.slice(2)}`
    else if (line.startsWith('>'))
      blocks.push(quotationAfter(last?.kind === 'lines' ? (last.parts[0]?.text ?? '') : '', line.slice(2)))
    else if (/^\[[^\]]+\] The agent: /.test(line)) blocks.push({ kind: 'reply', text: line })
    else {
      const parts = line.split(/<person>(.*?)<\/person>/s).map((text, index) => ({ text, person: index % 2 === 1 }))
      blocks.push({ kind: 'lines', parts })
    }
  }
  return sections
}
