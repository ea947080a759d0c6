import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { holdsSettings } from '../install/work/barred.ts'
import { packageRoot } from '../system/programs.ts'
import { agents } from './index.ts'

const exempt = [
  /\.test\.tsx?$|^src-main\/testing\//,
  // The one line.
  /^src-main\/agents\/index\.ts$/,
  // Each of these is about one other program, which works with one agent alone.
  /\/sidebar\/|\/switchboard\/|^src-renderer\/capsule\/export-dialog\.tsx$/,
  // Copilot CLI runs Claude Code's hooks.
  /^src-main\/agents\/copilot-cli\/index\.ts$/,
  // The demo plays one agent's sessions.
  /^src-main\/desktop\/demo\//,
]

/** The lines of code, comments aside, that hold an agent's id, name or settings folder outside its own folder. */
function mentions(path, source) {
  const code = source.replace(/\/\*[\s\S]*?\*\/|(?<=^|\s)\/\/.*/gm, '').split('\n')
  return Object.values(agents).flatMap(({ id, name, settingsPaths: [folder] }) => {
    if (path.startsWith(`src-main/agents/${id}/`)) return []
    const pattern = new RegExp(`(?<![\\w-])(${id}|${name}|\\${folder})(?![\\w-])`)
    return code.filter((line) => pattern.test(line)).map((line) => `${path}: ${line.trim()}`)
  })
}

test('no code names an agent outside its folder', () => {
  const paths = globSync('src-{main,renderer}/**/*.{ts,tsx}', { cwd: packageRoot })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => !exempt.some((pattern) => pattern.test(path)))
  expect(paths).toContain('src-main/relief/successor.ts')
  expect(paths.flatMap((path) => mentions(path, readFileSync(join(packageRoot, path), 'utf8')))).toEqual([])
})

test.each([
  ["if (agent === 'claude-code') wait()", 1],
  ['const slow = { codex: true }', 1],
  ["import { x } from '../agents/opencode/store.ts'", 1],
  ["const hint = 'Needs Gemini CLI'", 1],
  ["const guarded = ['.claude']", 1],
  ['wait() // Claude Code is late.', 0],
])('the check finds what names an agent in: %s', (source, found) => {
  expect(mentions('src-main/relief/a.ts', source)).toHaveLength(found)
})

test.each(Object.values(agents))("an import may not write $name's settings", ({ settingsPaths }) => {
  for (const path of settingsPaths) {
    expect([path, `app/${path.toUpperCase()}./hook.js`, `${path}-notes.md`].map(holdsSettings)).toEqual([
      true,
      true,
      false,
    ])
  }
})
