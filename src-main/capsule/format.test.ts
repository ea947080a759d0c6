import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { generateX25519Identity, identityToRecipient } from 'age-encryption'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Refusal } from '../system/errors.ts'
import { dataFolder } from '../system/machine.ts'
import { altered, archiveOf, entriesOf, sha256, twoMachines } from '../testing/capsule.ts'
import { withCapsule } from './open.ts'

const token = `ghp_${'Zx9Qw3Er7Ty1'.repeat(3)}`

async function sample(options?) {
  const { a, b } = twoMachines()
  const session = a.claude().prompt('Fix the cart.').edit('cart.js').reply('Fixed.')
  session.subagent('Audit').prompt('Look.').reply('Fine.')
  a.home.write(join(a.cwd, 'cart.js'), 'two\n')
  return { a, b, session, file: await a.send(session.id, options) }
}

async function keyIn(home) {
  const identity = await generateX25519Identity()
  const file = home.write(join(home.root, `${identity.slice(-8)}.txt`), `\ufeff# created: today\r\n${identity}\r\n`)
  return { identity, file, recipient: await identityToRecipient(identity) }
}

test('a capsule is private, and holds its manifest and then plain files', async () => {
  const { session, file } = await sample()
  expect(statSync(file).mode & 0o777).toBe(0o600)
  const [first, ...entries] = await entriesOf(file)
  const manifest = JSON.parse(first.bytes)
  expect([first.name, manifest.format, manifest.version]).toEqual(['manifest.json', 'baton-capsule', 2])
  expect(entries.map(({ name, bytes }) => [name, sha256(bytes)])).toEqual(manifest.files.map((f) => [f.path, f.sha256]))
  const bytesOf = (name) => entries.find((entry) => entry.name === name).bytes
  expect(bytesOf(`transcript/${session.id}.jsonl`)).toEqual(readFileSync(session.file))
  expect(String(bytesOf('work/cart.js'))).toBe('two\n')
})

test('files that were packed again in another order still open', async () => {
  const { b, session, file } = await sample()
  const entries = (await entriesOf(file)).reverse().map((entry) => ({ ...entry, name: `./${entry.name}` }))
  writeFileSync(file, await archiveOf([{ name: './', type: 'directory' }, ...entries]))
  expect((await b.take(file)).session).toBe(session.id)
})

test('without subagents, it records how many files stayed behind, and a whole one brings them later', async () => {
  const { a, b, session, file: whole } = await sample()
  const output = join(a.home.root, 'part.baton')
  const { omittedSubagentFiles } = await a.run('export', { session: session.id, output, subagents: false })
  expect(omittedSubagentFiles).toBe((await entriesOf(whole)).filter(({ name }) => name.startsWith('subagent/')).length)
  expect(omittedSubagentFiles).toBeGreaterThan(0)
  expect(await b.take(output)).toMatchObject({ omittedSubagentFiles })
  const { relation, changes } = await b.take(whole)
  expect([relation, changes.length]).toEqual(['same', omittedSubagentFiles])
})

test('a checkpoint is exported as it was taken', async () => {
  const { a, b, session } = await sample()
  const { id } = await a.run('checkpoint', { session: session.id })
  session.prompt('Later.')
  await b.take(await a.send(id))
  expect(await b.instructions(session.id)).toEqual(['Fix the cart.'])
})

test('export asks before it writes secrets unsealed, never shows them, and asks before it replaces a file', async () => {
  const { a, session, file } = await sample()
  await expect(a.run('export', { session: session.id, output: file })).rejects.toThrow('will be replaced')
  session.command('env', { output: `GH=${token}` })
  const input = { session: session.id, output: join(a.home.folder, 'out.baton') }
  const before = a.files()
  const question = await a.run('export', input).catch((error) => error.message)
  expect(question).toMatch(/likely secret.*transcript.*GitHub token.*not sealed/s)
  expect(question).not.toContain(token)
  expect(a.files()).toEqual(before)
  const sealed = await a.run('export', { ...input, recipient: [(await keyIn(a.home)).recipient] })
  expect(sealed).toMatchObject({ sealed: true, secrets: [] })
})

test('a passphrase seals it, however its file was saved', async () => {
  const { a, b, session } = await sample()
  const passphraseFile = a.home.write(join(a.home.root, 'p'), Buffer.from('\ufeffcorrect hörse\r\n', 'utf16le'))
  const file = await a.send(session.id, { passphraseFile })
  await expect(b.take(file)).rejects.toMatchObject({ code: 'needs-passphrase' })
  b.home.env.BATON_PASSPHRASE = 'wrong horse'
  await expect(b.take(file)).rejects.toThrow('Wrong passphrase')
  b.home.env.BATON_PASSPHRASE = 'correct hörse'
  expect(await b.take(file)).toMatchObject({ sealed: true, session: session.id })
})

test('a recipient seals it', async () => {
  const { a, b, session } = await sample()
  const [right, wrong] = [await keyIn(b.home), await keyIn(b.home)]
  await expect(a.send(session.id, { recipient: [right.identity] })).rejects.toThrow(
    /^Recipient 1 is not an age public key/,
  )
  const file = await a.send(session.id, { recipient: [right.recipient] })
  await expect(b.take(file)).rejects.toMatchObject({ code: 'needs-identity' })
  await expect(b.take(file, { identity: wrong.file })).rejects.toThrow('sealed for someone else')
  expect((await b.take(file, { identity: right.file })).session).toBe(session.id)
})

test('each kind of bad input is named, and changes nothing', async () => {
  const { b, file } = await sample()
  const good = readFileSync(file)
  const before = b.files()
  const raw = (bytes) => async () => b.home.write(join(b.home.root, 'bad.baton'), await bytes)
  const edit = (change) => () => altered(file, change)
  const many = Array.from({ length: 50_001 }, (_, n) => ({ role: 'side', path: `side/${n}`, bytes: 0 }))
  const cases = [
    [raw(''), /is empty/],
    [raw('Dear Sam,\n'), /not a capsule/],
    [raw('{"name":"shop"}'), /not a capsule/],
    [raw(zstdCompressSync('just some text')), /not a capsule/],
    [raw(archiveOf([{ name: 'README', bytes: 'hello' }])), /not a capsule/],
    [raw(good.subarray(0, 40)), /truncated/],
    [raw(good.subarray(0, good.length >> 1)), /truncated/],
    [raw(good.subarray(0, -1)), /truncated/],
    [raw(Buffer.concat([good, good])), /other data follows/],
    [() => b.home.root, /not a file/],
    [() => join(b.home.root, 'none'), /no file/],
    [edit(({ manifest }) => Object.assign(manifest, { version: 3 })), /newer release/],
    [edit(({ entries }) => entries.at(-1).bytes.fill(0x20, 0, 1)), /does not match its hash/],
    [edit(({ entries }) => entries.pop()), /is missing/],
    [edit(({ entries }) => entries.push(entries[0])), /twice/],
    [edit(({ entries }) => entries.push({ name: '../../x', bytes: 'x' })), /does not list/],
    [edit(({ entries }) => entries.push({ name: 'side/x', type: 'symlink', linkname: 'y' })), /link or device/],
    [edit(({ manifest }) => Object.assign(manifest.files[0], { bytes: 9 * 2 ** 30 })), /limit of 8 GB/],
    [edit(({ manifest }) => Object.assign(manifest, { files: many })), /limit of 50,000 files/],
    [edit(({ manifest }) => Object.assign(manifest, { nativeId: 'memory' })), /not the id of a Claude Code session/],
    [edit(({ add }) => add('side/../../../settings.json', '{}')), /leads out/],
    [edit(({ add }) => add('work/.git/hooks/pre-commit', 'x')), /into \.git/],
    [edit(({ add }) => add('side/tool-results/NUL.txt', 'x')), /Windows reserves/],
    [edit(({ add }) => add('document/seat.json', '{"member":1}')), /seat in this checkpoint cannot be used/],
  ] as const
  for (const [make, message] of cases) await expect.soft(b.take(await make()), String(message)).rejects.toThrow(message)
  expect(b.files()).toEqual(before)
  expect(await b.run('checkpoints')).toEqual([])
  expect(readdirSync(join(dataFolder(b.home.machine), 'imports', 'staging'))).toEqual([])
})

const mutation = fc.record({
  kind: fc.constantFrom('flip', 'cut', 'insert', 'delete'),
  place: fc.nat(1 << 20),
  value: fc.integer({ min: 1, max: 255 }),
})

function mutate(bytes, { kind, place, value }) {
  const at = place % bytes.length
  const middle = { flip: [bytes[at] ^ value], insert: [value, bytes[at]], delete: [], cut: [] }[kind]
  return Buffer.concat([
    bytes.subarray(0, at),
    Buffer.from(middle),
    bytes.subarray(kind === 'cut' ? bytes.length : at + 1),
  ])
}

test.each(['compressed', 'tar', 'sealed', 'switchboard'])(
  'a mutated %s layer is refused, or gives the same files',
  async (layer) => {
    const { a, b, session } = await sample()
    const key = await keyIn(b.home)
    const options = { sealed: { recipient: [key.recipient] }, switchboard: { format: 'switchboard' } }[layer]
    const file = await a.send(session.id, options)
    const good = layer === 'tar' ? zstdDecompressSync(readFileSync(file)) : readFileSync(file)
    const read = () =>
      withCapsule(b.baton, file, { keys: { identities: [key.identity] } }, (capsule) =>
        Array.fromAsync(capsule.read(`transcript/${session.id}.jsonl`)).then(Buffer.concat),
      )
    const transcript = await read()
    let refused = 0
    const property = fc.asyncProperty(mutation, async (change) => {
      writeFileSync(file, layer === 'tar' ? zstdCompressSync(mutate(good, change)) : mutate(good, change))
      const outcome = await read().catch((error) => error)
      if (outcome instanceof Refusal) refused++
      else expect(outcome).toEqual(transcript)
    })
    await fc.assert(property, { seed: 6, numRuns: 150 })
    expect(refused).toBeGreaterThan(100)
  },
)

test('export and import report progress, and a cancel leaves nothing', async () => {
  const { a, b, session, file } = await sample()
  function cancelAt(label) {
    const cancel = new AbortController()
    return { signal: cancel.signal, progress: (progress) => progress.label === label && cancel.abort() }
  }
  const [ours, theirs] = [a.files(), b.files()]
  for (const label of ['Reading the session', 'Writing the capsule']) {
    const input = { session: session.id, output: 'out.baton' }
    await expect(a.run('export', input, cancelAt(label))).rejects.toMatchObject({ code: 'cancelled' })
  }
  for (const label of ['Checking the capsule', 'Writing the session', 'Keeping the original']) {
    await expect(b.run('import', { file, cwd: b.cwd, yes: true }, cancelAt(label))).rejects.toMatchObject({
      code: 'cancelled',
    })
  }
  expect([a.files(), b.files(), await b.run('imports')]).toEqual([ours, theirs, []])
})
