import { expect, test } from 'vitest'
import { sectionsOfPacket } from './packet-blocks.ts'

test("a packet is parted at its own headings, and not at those in the person's words or in a quotation", () => {
  const body =
    'Hello.\n\n## Where it stopped\n[1] Asked: <person>Do this:\n## Not a heading\n> nor a quote</person>\n> ## Done\n>\n> Yes.'
  expect(sectionsOfPacket(`<baton-packet to="a#1" token="t" sha256="0">\n${body}\n</baton-packet>`)).toEqual([
    { title: '', blocks: [{ kind: 'lines', parts: [{ text: 'Hello.', person: false }] }] },
    {
      title: 'Where it stopped',
      blocks: [
        {
          kind: 'lines',
          parts: [
            { text: '[1] Asked: ', person: false },
            { text: 'Do this:\n## Not a heading\n> nor a quote', person: true },
            { text: '', person: false },
          ],
        },
        { kind: 'quote', text: '## Done\n\nYes.' },
      ],
    },
  ])
})
