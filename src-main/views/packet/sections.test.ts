import { expect, test } from 'vitest'
import { sectionsOfPacket } from './sections.ts'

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

test('what a step wrote or printed is code, and not Markdown', () => {
  const [{ blocks }] = sectionsOfPacket('- Wrote in src/vat.py:\n> # Rate\n> __all__\n- Ran `ls`:\n> a.md')
  expect(blocks.filter(({ kind }) => kind !== 'lines')).toEqual([
    { kind: 'code', text: '# Rate\n__all__', language: 'py' },
    { kind: 'code', text: 'a.md', language: '' },
  ])
})

test('a reply on one line is set apart from the lines that Baton wrote', () => {
  const [{ blocks }] = sectionsOfPacket('[3] The agent: It is **done**.\n[4] The agent:\n> More.')
  expect(blocks.map(({ kind }) => kind)).toEqual(['reply', 'lines', 'quote'])
})
