import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { sha256 } from '../src-main/system/hash.ts'
import { packageRoot } from '../src-main/system/programs.ts'
import { commandReference } from './manual/commands.ts'
import { example, withFreshExamples } from './manual/examples.ts'

// Where one of the first tests fails, `npm run manual` rewrites the page. Read the difference before you commit it.

/** How many ids of each length were made. The demo then has the same ones on every page and in every run. */
const made = vi.hoisted(() => new Map())
vi.mock('../src-main/team/ids.ts', () => ({
  shortId(length) {
    made.set(length, (made.get(length) ?? 0) + 1)
    const letters = Buffer.from(sha256(`${length} ${made.get(length)}`), 'hex').subarray(0, length)
    return Array.from(letters, (byte) => '23456789abcdefghjkmnpqrstuvwxyz'[byte % 31]).join('')
  },
}))
beforeEach(() => {
  made.clear()
  vi.stubEnv('TZ', 'UTC')
})

const docs = readdirSync(join(packageRoot, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'))
const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...docs.map((name) => join('docs', name))]
const read = (page) => readFileSync(join(packageRoot, page), 'utf8')

test('the command reference is what the operations say', async () => {
  await expect(commandReference()).toMatchFileSnapshot(join(packageRoot, 'docs/commands.md'))
})

for (const page of pages.filter((page) => read(page).match(example))) {
  const tags = /^\$ zstd/m.test(read(page)) ? ['programs'] : []
  test(`the examples in ${page} are what the demo prints`, { tags }, async () => {
    await expect(await withFreshExamples(read(page))).toMatchFileSnapshot(join(packageRoot, page))
  })
}

test('the page on packets shows a whole one', () => {
  expect(read('docs/packets.md').match(example).join('')).toMatch(/^<baton-packet .*^<\/baton-packet>$/ms)
})

test('every link between pages leads to a file, and to a heading in it', () => {
  const prose = (page) => read(page).replace(/^```.*?^```/gms, '')
  const anchors = (page) =>
    [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w\- ]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/(?:\]\(|src(?:set)?=")(?!https?:)([^)"#]*)#?([^)"]*)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page
        return existsSync(join(packageRoot, target)) && (!anchor || anchors(target).includes(anchor))
          ? []
          : `${page}: ${link}`
      },
    ),
  )
  expect(broken).toEqual([])
})
