// Generates Claude Code transcripts. Record mix, line lengths and compressibility follow published sessions: tool
// results hold most bytes and repeat their text in toolUseResult, and a few sessions are far larger than the rest.
import { closeSync, mkdirSync, openSync, writeSync } from 'node:fs'
import { join } from 'node:path'

let state = 0
function random() {
  state = (state + 0x6d2b79f5) | 0
  let t = Math.imul(state ^ (state >>> 15), 1 | state)
  t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t
  return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32
}
const below = (n) => Math.floor(random() * n)
const pick = (list) => list[below(list.length)]
const logNormal = (median, sigma) =>
  median * Math.exp(sigma * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()))
const token = (length, alphabet) => Array.from({ length }, () => pick(alphabet)).join('')
const hex = (length) => token(length, '0123456789abcdef')
const base62 = (length) => token(length, 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789')
const uuid = () => `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(12)}`

const syllables = 'ca ro te min lo da per si ve nu tor al in ex ple gra do ket sha li'.split(' ')
let words
let codeLines
const word = () => words[Math.floor(words.length * random() ** 5)]
const sentence = (length) => Array.from({ length }, word).join(' ')
const codeLine = () =>
  pick([
    () => `  const ${word()} = await ${word()}.${word()}(${word()}, "${word()}");`,
    () => `  if (!${word()}) { return ${word()}(${below(500)}); }`,
    () => `export function ${word()}(${word()}: string): Promise<void> {`,
    () => `\t// ${sentence(6)}${random() < 0.03 ? ' — café ✓' : ''}`,
    () => '  }',
  ])()
function code(bytes) {
  const lines = []
  for (let size = 0, at = below(codeLines.length); size < bytes; at = (at + 1) % codeLines.length) {
    lines.push(codeLines[at])
    size += codeLines[at].length + 1
  }
  return lines.join('\n')
}

function seedText(seed) {
  state = seed * 2654435761
  words = Array.from({ length: 6000 }, () => token(2 + below(3), syllables))
  codeLines = Array.from({ length: 400_000 }, codeLine)
}

/** Turns without end, in no agent's format: a prompt, calls that run a command or edit a file, and a reply. */
export function* generateTurns(seed = 1) {
  seedText(seed)
  const paths = Array.from({ length: 30 }, () => `src/${word()}/${word()}.ts`)
  const commands = () => [
    'npm test',
    'git status --short',
    `grep -rn ${word()} src`,
    `sed -n 1,${below(400)}p ${pick(paths)}`,
  ]
  const call = () => ({
    id: `call_${base62(24)}`,
    said: random() < 0.5 ? sentence(5 + below(60)) : '',
    ...(random() < 0.2 ? { path: pick(paths) } : { command: pick(commands()) }),
    text: code(Math.min(logNormal(1200, 1.4), 200_000)),
  })
  for (;;) {
    const calls = Array.from({ length: 1 + below(24) }, call)
    yield { prompt: `${sentence(4 + below(25))}.`, calls, reply: sentence(20 + below(150)) }
  }
}

function writeSession(out, cwd, targetBytes) {
  const id = uuid()
  const folder = join(out, 'projects', cwd.replace(/[^A-Za-z0-9]/g, '-'))
  mkdirSync(folder, { recursive: true })
  const file = join(folder, `${id}.jsonl`)
  const fd = openSync(file, 'w', 0o600)
  const paths = Array.from({ length: 30 }, () => `src/${word()}/${word()}.ts`)
  const instructions = []
  const changed = new Set()
  let bytes = 0
  let parentUuid = null
  let time = Date.UTC(2026, 10, 1) + below(30 * 86_400_000)
  let context = 15_000

  function append(type, fields) {
    time += below(4000)
    const record = {
      parentUuid,
      isSidechain: false,
      type,
      ...fields,
      uuid: uuid(),
      timestamp: new Date(time).toISOString(),
      userType: 'external',
      entrypoint: 'cli',
      cwd,
      sessionId: id,
      version: '2.1.218',
      gitBranch: 'main',
    }
    parentUuid = record.uuid
    bytes += writeSync(fd, `${JSON.stringify(record)}\n`)
  }
  function reply(block, stop) {
    context = context > 170_000 ? 30_000 : context + below(1500)
    const usage = {
      input_tokens: 3,
      cache_creation_input_tokens: below(2000),
      cache_read_input_tokens: context,
      output_tokens: 50 + below(600),
      service_tier: 'standard',
    }
    append('assistant', {
      message: {
        model: 'claude-sonnet-4-5',
        id: `msg_${base62(24)}`,
        type: 'message',
        role: 'assistant',
        content: [block],
        stop_reason: stop,
        stop_sequence: null,
        usage,
      },
      requestId: `req_${base62(24)}`,
    })
  }
  function call(name, input, content, toolUseResult, failed = false) {
    const toolId = `toolu_${base62(24)}`
    reply({ type: 'tool_use', id: toolId, name, input }, 'tool_use')
    append('user', {
      message: { role: 'user', content: [{ tool_use_id: toolId, type: 'tool_result', content, is_error: failed }] },
      toolUseResult,
    })
  }

  do {
    const instruction = `Step ${instructions.length + 1}: ${sentence(4 + below(25))}.`
    instructions.push(instruction)
    append('user', {
      message: { role: 'user', content: instruction },
      promptSource: 'typed',
      origin: { kind: 'human' },
    })
    for (let steps = 1 + below(24); steps > 0 && bytes < targetBytes; steps--) {
      if (random() < 0.4) reply({ type: 'thinking', thinking: sentence(below(120)), signature: base62(300) }, null)
      if (random() < 0.5) reply({ type: 'text', text: sentence(5 + below(60)) }, null)
      const path = pick(paths)
      const filePath = `${cwd}/${path}`
      const text = code(Math.min(logNormal(1200, 1.4), 200_000))
      const kind = random()
      if (kind < 0.35) {
        call('Read', { file_path: filePath }, text, { type: 'text', file: { filePath, content: text, startLine: 1 } })
      } else if (kind < 0.55) {
        const [before, after] = [code(200), code(300)]
        changed.add(path)
        call('Edit', { file_path: filePath, old_string: before, new_string: after }, `Updated ${filePath}`, {
          filePath,
          oldString: before,
          newString: after,
          originalFile: text,
        })
      } else if (kind < 0.62) {
        call('Bash', { command: 'npm test' }, `Exit code 1\n${text}`, `Error: Exit code 1\n${text}`, true)
      } else {
        call(
          'Bash',
          { command: pick(['npm test', 'npm run lint', 'git status --short', `grep -rn ${word()} src`]) },
          text,
          { stdout: text, stderr: '', interrupted: false },
        )
      }
    }
    reply({ type: 'text', text: sentence(20 + below(150)) }, 'end_turn')
    if (random() < 0.1)
      append('user', {
        isMeta: true,
        message: { role: 'user', content: `<system-reminder>${sentence(40)}</system-reminder>` },
      })
  } while (bytes < targetBytes)
  closeSync(fd)
  return { id, cwd, file, bytes, instructions, filesChanged: [...changed].sort() }
}

/**
 * Writes `sessions` transcripts of `mb` megabytes in all into the config folder `out`. The same arguments give the same
 * bytes. Gives `{id, cwd, file, bytes, instructions, filesChanged}` for each.
 */
export function makeCorpus(out, { sessions, mb, seed = 1, cwd }) {
  seedText(seed)
  const weights = Array.from({ length: sessions }, () => logNormal(1, 1.3))
  const bytesPerWeight = (mb * 1e6) / weights.reduce((sum, weight) => sum + weight)
  const written = weights.map((weight, index) =>
    writeSession(out, cwd ?? `/home/dev/projects/repo${index % 40}`, weight * bytesPerWeight),
  )
  codeLines = undefined
  return written
}
