import { createElement } from 'react'
import { renderToStaticMarkup } from 'react-dom/server'
import { expect, test } from 'vitest'
import { testBaton } from '../../src-main/testing/baton.ts'
import { openPage } from '../../src-main/testing/page.ts'

async function drawing() {
  await openPage(testBaton().baton)
  const { MarkdownBlocks } = await import('./markdown-blocks.tsx')
  return (text) => renderToStaticMarkup(createElement(MarkdownBlocks, { text }))
}

test('headings, lists, code and tables are drawn', async () => {
  const html = (await drawing())('## Done\n3. **one** `a`\n\n```js\nlet a\n```\n| A | B |\n|---|--:|\n| 1 | 2 |')
  expect(html).toContain(
    '<p class="heading h2">Done</p><ol start="3"><li><strong>one</strong> <code>a</code></li></ol>',
  )
  expect(html).toContain('<pre>let a</pre>')
  expect(html).toContain('<td>1</td><td data-align="right">2</td>')
})

test('no HTML, image or link comes alive, and no text is hidden', async () => {
  const draw = await drawing()
  const html = draw(
    '<img src=x> <!-- aside -->\n![logo](http://127.0.0.1/a.png) [b](javascript:go()) <http://127.0.0.1>',
  )
  expect(html).not.toMatch(/<(?:img|a|!--)\b|href/)
  expect(html).toContain('&lt;!-- aside --&gt;')
  expect(html).toContain('title="Copy http://127.0.0.1/a.png"')
  for (const text of ['[note]: okapi', '| A |\n|---|\n| `a | okapi` |', `${'>'.repeat(200)} okapi`])
    expect(draw(text)).toContain('okapi')
})
