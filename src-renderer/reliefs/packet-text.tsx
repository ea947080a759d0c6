// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of a text never move

import { memo, type ReactNode } from 'react'
import type { PacketBlock } from '../../src-main/views/packet/sections.ts'
import { Coloured, Loaded, Markdown, useLatest, useQuery, withCode } from '../kit/index.ts'

const Block = memo(({ block }: { block: PacketBlock }): ReactNode => {
  if (block.kind === 'reply') return <Markdown open>{block.text}</Markdown>
  if (block.kind === 'lines')
    return (
      <p>
        {block.parts.map(({ text, person }, index) =>
          person ? <mark key={index}>{text}</mark> : <span key={index}>{withCode(text)}</span>,
        )}
      </p>
    )
  return (
    <blockquote>
      {block.kind === 'quote' ? (
        <Markdown open>{block.text}</Markdown>
      ) : (
        <pre>
          <Coloured language={block.language}>{block.text}</Coloured>
        </pre>
      )}
    </blockquote>
  )
})

/** A packet by its sections, with the person's own words marked. */
export function PacketText({ packet }: { packet: string }): ReactNode {
  const query = useQuery('packet-sections', { text: packet }, { live: false })
  const data = useLatest(query.data)
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
    <section className="packet" tabIndex={0} aria-label="The packet's text">
      <Loaded query={{ ...query, data }}>
        {(sections) =>
          sections.map(({ title, blocks }, index) => (
            <div key={index}>
              {title && <h3>{title}</h3>}
              {blocks.map((block, at) => (
                <Block key={at} block={block} />
              ))}
            </div>
          ))
        }
      </Loaded>
    </section>
  )
}
