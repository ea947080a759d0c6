import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { extract, pack } from 'tar-stream'
import { testBaton } from './baton.ts'
import { claudeSession } from './claude-session.ts'

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')

/** Two machines with one project, at different paths. */
export function twoMachines() {
  const [a, b] = [testBaton(), testBaton()]
  const here = a.home.repository('shop', { 'cart.js': 'one\n' })
  const there = join(b.home.folder, 'code', 'store')
  b.home.git(b.home.folder, 'clone', '-q', here, there)
  let exported = 0
  const sender =
    (machine) =>
    async (session, options = {}) => {
      const output = join(machine.home.root, `${++exported}.baton`)
      return (await machine.run('export', { session, output, yes: true, ...options })).file
    }
  const side = (machine, cwd) => ({
    ...machine,
    cwd,
    send: sender(machine),
    take: (file, options = {}) => machine.run('import', { file, cwd, yes: true, ...options }),
    /** Starts a Claude Code session, or with an id goes on with one. */
    claude(id?) {
      const session = claudeSession(machine.home, { cwd, id })
      if (id) session.parent = [...readFileSync(session.file, 'utf8').matchAll(/"uuid":"([^"]+)"/g)].at(-1)[1]
      return session
    },
    instructions: async (session) => (await machine.run('brief', { session })).instructions.map(({ text }) => text),
    /** All that the person would notice: every file outside Baton's own folder and git's. */
    files: () => filesIn(machine.home.folder, /^(\.local|Library\/Application Support\/Baton)\/|\/\.git\//),
  })
  return { a: side(a, here), b: side(b, there) }
}

/** The hash of each file, by path. */
export function filesIn(folder, skipped = /^$/) {
  return Object.fromEntries(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
      .filter((path) => !skipped.test(path))
      .map((path) => [path, sha256(readFileSync(join(folder, path)))]),
  )
}

export async function entriesOf(file) {
  const tar = extract()
  tar.end(zstdDecompressSync(readFileSync(file)))
  const entries = []
  for await (const entry of tar) entries.push({ name: entry.header.name, bytes: await buffer(entry) })
  return entries
}

export function archiveOf(entries) {
  const tar = pack()
  for (const { bytes, ...header } of entries) tar.entry(header, bytes)
  tar.finalize()
  return buffer(tar).then(zstdCompressSync)
}

/** A copy of a capsule after `change` has had its way with the manifest and the other entries. */
export async function altered(file, change) {
  const [first, ...entries] = await entriesOf(file)
  const manifest = JSON.parse(first.bytes)
  /** Adds a file that the manifest vouches for. */
  function add(path, text) {
    manifest.files.push({ role: path.split('/')[0], path, bytes: Buffer.byteLength(text), sha256: sha256(text) })
    entries.push({ name: path, bytes: Buffer.from(text) })
  }
  change({ manifest, entries, add })
  writeFileSync(`${file}.altered`, await archiveOf([{ name: first.name, bytes: JSON.stringify(manifest) }, ...entries]))
  return `${file}.altered`
}
