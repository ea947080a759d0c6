import { execFileSync } from 'node:child_process'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { projectKey } from '../../src-main/agents/claude-code/config.ts'
import { operations, perform } from '../../src-main/api/operations.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { buildProgram } from '../../src-main/cli/commands.ts'
import { tellStory } from '../../src-main/desktop/demo/story.ts'
import { Refusal } from '../../src-main/system/errors.ts'
import { sha256 } from '../../src-main/system/hash.ts'
import { makeHome } from '../../src-main/testing/home.ts'

// A block that opens with "```console demo" is a session at the demo's `shop`. Its `$` lines are run, and the rest of it
// is replaced by what they print.

export const example = /(?<=^```console demo\n).*?(?=^```$)/gms

const afternoon = Date.UTC(2026, 9, 14, 15)
const uuid = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g
const uuidFrom = (seed) => sha256(seed).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')

/** Sizes depend on the temporary folder's name, and a pack's name on git's version. A difference in those changes no page. */
const lasting = (text) => text.replace(/[\d.,]+ (bytes|B|KB|MB|characters)\b|\w+\.pack/g, '')

/** A terminal in the demo's home. It shows that home as `~`, and each session under an id that never changes. */
async function openDemo() {
  const home = makeHome()
  home.install('claude', 'codex')
  const machine = { ...home.machine, now: () => afternoon }
  await tellStory(machine)
  const baton = openBaton(machine)
  onTestFinished(async () => {
    await baton.close()
    home.remove()
  })
  const cwd = join(home.folder, 'code', 'shop')
  const shell = (line, input = '') => execFileSync('sh', ['-c', line], { cwd, env: home.env, input, encoding: 'utf8' })

  await baton.catalog.refresh()
  const shownIds = new Map(baton.catalog.list().map(({ id, title }) => [id, uuidFrom(title)]))
  function shown(text) {
    for (const [id] of text.matchAll(uuid)) if (!shownIds.has(id)) shownIds.set(id, uuidFrom(`${shownIds.size}`))
    return [...shownIds]
      .reduce((rest, [id, fixed]) => rest.replaceAll(id, fixed).replaceAll(id.slice(0, 8), fixed.slice(0, 8)), text)
      .replaceAll(home.folder, '~')
      .replaceAll(projectKey(home.folder), '-home-you')
      .replace(`From ${hostname()},`, 'From laptop,')
      .replace(/sha256="\w+"/, 'sha256="…"')
  }
  const real = (word) => [...shownIds].find(([, fixed]) => word.length >= 8 && fixed.startsWith(word))?.[0] ?? word

  async function runBaton(args) {
    const printed = []
    const confirm = async (preview) => void printed.push(preview.trimEnd(), 'Go ahead? [y/N] y')
    const call = { caller: { kind: 'person' }, cwd, signal: new AbortController().signal, progress() {}, confirm }
    const program = buildProgram('', operations, async (name, input, json) => {
      const { result, text } = await perform(baton, name, input, { ...call, json })
      printed.push(json ? JSON.stringify(result, null, 2) : text())
    })
    await program.parseAsync(args.length > 0 ? args : ['front'], { from: 'user' })
    return `${printed.join('\n').trimEnd()}\n`
  }

  return async (line) => {
    const [command, pipe] = line.split(/ \| (.*)/)
    if (!/^baton\b/.test(command)) return shown(shell(line))
    const [, ...args] = shell(`printf '%s\\0' ${command}`).split('\0').slice(0, -1)
    const output = await runBaton(args.map(real)).catch((error) => {
      // A page shows a refusal only where it says so.
      if (error instanceof Refusal && line.endsWith('# refused')) return `baton: ${error.message}\n`
      throw error
    })
    return pipe ? shell(pipe, shown(output)) : shown(output)
  }
}

/** The page, with what each of its examples prints today. They run in order, in one demo. */
export async function withFreshExamples(page) {
  const type = await openDemo()
  const fresh = []
  for (const [block] of page.matchAll(example)) {
    let text = ''
    for (const [line] of block.matchAll(/^\$ .*/gm)) text += `${line}\n${await type(line.slice(2))}`
    fresh.push(lasting(text) === lasting(block) ? block : text)
  }
  return page.replace(example, () => fresh.shift())
}
