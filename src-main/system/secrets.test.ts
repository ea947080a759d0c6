import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { wrapPacket } from '../agents/envelope.ts'
import { findSecrets, isSecretFile, secretScanner } from './secret-scan.ts'
import { redact } from './secrets.ts'

// Put together here, so that no scanner takes this file for a leak.
const noise = (length) => 'q7Rw2Lm9Zk4Tb8Xc1Vn6'.repeat(20).slice(0, length)
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`
const keys = [
  `sk-ant-api03-${noise(90)}`,
  `sk-proj-${noise(60)}`,
  `sk-${noise(48)}`,
  `ghp_${noise(36)}`,
  `github_pat_${noise(82)}`,
  `glpat-${noise(20)}`,
  `AKIA${noise(16).toUpperCase()}`,
  `AIza${noise(35)}`,
  `xoxb-1234567890-${noise(24)}`,
  `sk_live_${noise(24)}`,
  `npm_${noise(36)}`,
  `hf_${noise(34)}`,
  ...['gsk_', 'xai-', 'pplx-', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'ya29.', 'xapp-1', 'rk_live_', 'whsec_', 'lin_api_'].map(
    (prefix) => prefix + noise(40),
  ),
  `ASIA${noise(16).toUpperCase()}`,
  `GOCSPX-${noise(28)}`,
  `hooks.slack.com/services/T${noise(8)}/B${noise(8)}/${noise(24)}`,
  `pypi-AgE${noise(70)}`,
  `SG.${noise(22)}.${noise(43)}`,
  `shpat_${'3f'.repeat(16)}`,
  `AGE-SECRET-KEY-1${noise(58).toUpperCase()}`,
  `BATON-SECRET-KEY-1${noise(58).toUpperCase()}`,
  `eyJ${noise(20)}.eyJ${noise(60)}.${noise(43)}`,
  `${pem('BEGIN')}\n${noise(64)}\n${noise(64)}\nab==\n${pem('END')}`,
  `${pem('BEGIN')}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n${noise(64)}\n${pem('END')}`,
  `${pem('BEGIN')}\n${noise(64)}\n${noise(64)}`,
]

test.each(keys)('redacts the key %#, and finds it in JSON text', (key) => {
  expect(redact(`Use ${key} for now.`)).toBe('Use [redacted] for now.')
  const line = JSON.stringify({ text: `é\n${key}\n` })
  const [{ offset, length }, ...others] = findSecrets(Buffer.from(line))
  expect(Buffer.from(line).toString('utf8', offset, offset + length)).toBe(JSON.stringify(key).slice(1, -1))
  expect(others).toEqual([])
})

test.each([
  ['psql postgres://app:%@db.internal/shop', 's3cr@t!'],
  ['redis://:%@cache:6379', 'hunter2'],
  ['export DB_PASSWORD=% && npm start', 'correcthorse'],
  ['AWS_SECRET_ACCESS_KEY="%"', `${noise(20)}/${noise(19)}`],
  ['{"apiKey": "%", "n": 1}', noise(32)],
  ['The login is password: %.', 'hunter22'],
  ['deploy --token % --force', noise(24)],
  ['curl -H "Authorization: Bearer %" x', noise(40)],
  ['https://example.com/?access_token=%&page=2', noise(30)],
  ['ANTHROPIC_API_KEY=%', keys[0]],
  ['PRIVATE_KEY="%"', keys.at(-1)],
  ['Authorization: Basic %', `${noise(22)}==`],
])('redacts only the value in %s', (template, value) => {
  const text = template.replace('%', value)
  const redacted = template.replace('%', '[redacted]')
  expect(redact(text)).toBe(redacted)
  expect(redact(redacted)).toBe(redacted)
  expect(redact(JSON.stringify(text))).toBe(JSON.stringify(redacted))
})

test.each([
  'Never log the password: ask first. The token: whatever they send.',
  'Revert 3f786850e387550fdab836ed7e6dc881de23001b in session 01a2ab5e-6598-7551-aa3c-9cbded7de03e',
  'const token = await getToken2(user); password = form.password1; secret: z.string().min(12)',
  'interface Login { password: string; apiKey: Uint8Array }',
  'API_KEY=$OPENAI_KEY TOKEN=<your token> SECRET=your-secret-here MAX_TOKEN=100000 PASSWORD=',
  'PRIVATE_KEY=/etc/ssl/site.pem and if (token === previous12345678)',
  'the task-ant-colony-optimisation-benchmark and disk-0123456789abcdef0123456789abcdef',
  'http://localhost:3000/@vite/client ssh://git@github.com:22/a/b postgres://user:password@host',
  `It starts with ${pem('BEGIN')} and ends with ${pem('END')}`,
  'Use Bearer authentication/authorization for it',
  `nextPageToken: ${noise(30)}`,
  wrapPacket({ to: 'coder#eyq5', token: noise(24) }, 'Go on.'),
])('leaves %s as typed', (text) => {
  expect(redact(text)).toBe(text)
  expect(findSecrets(JSON.stringify(text))).toEqual([])
})

test('gets through text made of near misses', () => {
  for (const start of ['eyJ', 'token=$a', '://a:', `${pem('BEGIN')}\n`, 'Bearer ', '--token', 'xsk-ant-']) {
    const text = `x${start}`.repeat(5000)
    expect(redact(`${text} ${keys[3]}`).includes(keys[3])).toBe(false)
  }
})

test('a stream gives the same secrets wherever it is cut', async () => {
  const near = fc.integer({ min: -21_000, max: 300 })
  await fc.assert(
    fc.property(near, fc.integer({ min: 5000, max: 2 ** 21 }), (shift, size) => {
      const bytes = Buffer.from(`${' '.repeat(2 ** 20 + shift)}${keys.join(' , ').concat(' , ').repeat(12)}`)
      const scanner = secretScanner()
      for (let at = 0; at < bytes.length; at += size) scanner.push(bytes.subarray(at, at + size))
      expect(scanner.end()).toEqual(findSecrets(bytes.toString()))
    }),
    { seed: 1, numRuns: 10 },
  )
})

test('knows the names of files that hold secrets', () => {
  const secret = ['.env', 'api/.env.local', 'C:\\app\\.npmrc', 'keys/id_ed25519', 'tls/site.pem', 'config/secrets.yml']
  const plain = ['.env.example', 'src/env.ts', 'src/secrets.ts', 'id_rsa.pub', 'keyboard.md', 'package.json']
  expect([...secret, ...plain].filter(isSecretFile)).toEqual(secret)
})
