import { createHash } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import { lintSource } from '@secretlint/core'
import { creator } from '@secretlint/secretlint-rule-preset-recommend'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { wrapPacket } from '../../agents/envelope.ts'
import { redact, secretsIn } from './redact.ts'
import { isSecretFile, secretScanner } from './scan.ts'

/** It lets the scan's second thread answer between chunks. */
async function scanned(bytes, size = 2 ** 19) {
  using scanner = secretScanner()
  for (let at = 0; at < bytes.length; at += size) scanner.push(await setImmediate(bytes.subarray(at, at + size)))
  return await scanner.end()
}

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
  ...['dckr_pat_', 'glrt-', 'sbp_', 'vcp_', 'figd_', 'glc_'].map(
    (prefix) => prefix + noise(prefix[0] === 'd' ? 27 : 40),
  ),
  `dop_v1_${'3f'.repeat(32)}`,
  `hvs.${noise(95)}`,
  `ntn_12345678901${noise(35)}`,
  `AGE-SECRET-KEY-1${noise(58).toUpperCase()}`,
  `BATON-SECRET-KEY-1${noise(58).toUpperCase()}`,
  `eyJ${noise(20)}.eyJ${noise(60)}.${noise(43)}`,
  `${pem('BEGIN')}\n${noise(64)}\n${noise(64)}\nab==\n${pem('END')}`,
  `${pem('BEGIN')}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n${noise(64)}\n${pem('END')}`,
  `${pem('BEGIN')}\n${noise(64)}\n${noise(64)}`,
]

test.each(keys)('redacts the key %#, and finds it in JSON text', async (key) => {
  expect(redact(`Use ${key} for now.`)).toBe('Use [redacted] for now.')
  const line = JSON.stringify({ text: `é\n${key}\n` })
  const [{ offset, length }, ...others] = await scanned(Buffer.from(line))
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
  ...[
    'Abc123xy&Lm2pQx7vRt',
    'Abc;123xy',
    'Abc(123xy',
    'Abc$123xy',
    '$3cret!x',
    'Abc.xyz',
    'correct horse battery',
  ].flatMap((value) => [
    ['DB_PASSWORD="%" npm start', value],
    ["login({ password: '%' })", value],
  ]),
  ['DB_PASSWORD=% npm start', 'Abc123xy&Lm2(pQx;7vRt'],
  ['{"password": "%"}', 'Tr!ckyPass#word'],
  ['DB_PASS=%', 'hunter22'],
  ['MYSQL_PWD=% mysql', 'hunter22'],
  ['AZURE_OPENAI_KEY=%', '3f9a'.repeat(8)],
  ['os.environ["API_KEY"] = "%"', 'abc123def456'],
  ['const apiKey: string = "%"', 'abc123def456'],
  ["define('DB_PASSWORD', '%');", 'correcthorse'],
  ['Secret access key: %', `${noise(20)}/${noise(19)}`],
  ['db:\n  password: %\n  port: 5432', 'correcthorse'],
  ['- name: DB_PASSWORD\n  value: %\n', 'correcthorse'],
  ['Server=db;User Id=sa;Password=%;Encrypt=true', 'correcthorse'],
  ['<password>%</password>', 'correcthorse'],
  ['The password is %, I think', 'hunter22'],
  ['authorization: Basic %', 'YWRtaW46YWRtaW4='],
  ['{"Authorization": "ApiKey %"}', noise(20)],
  ['Cookie: theme=dark; sessionid=%; a=b', '3f9a'.repeat(8)],
  ['curl -s -u admin:% https://example.com', 'correcthorse'],
  ['curl --user "admin:%" https://example.com', 'correct horse'],
  ['mysql -u root -p% shop', 'correcthorse'],
  ["sshpass -p '%' ssh host", 'correct horse'],
  ['docker login -u dev -p % registry.example.com', 'correcthorse'],
  ['redis-cli -h cache -a % ping', 'correcthorse'],
  ['aws configure set aws_secret_access_key %', '3f9a'.repeat(10)],
  ["CREATE USER app IDENTIFIED BY '%';", 'correcthorse'],
  ['echo % | sudo -S ls', 'correcthorse'],
  ['machine example.com login dev password %', 'correcthorse'],
  ['Authorization: Basic %', `${noise(22)}==`],
  ['curl -H "Accept: text/plain" \\\n  -u admin:% https://example.com', 'correcthorse'],
  ['machine example.com\n  login dev\n  password %', 'correcthorse'],
  ['htpasswd -cb users dev %', 'correcthorse'],
  ['openssl enc -aes256 -k % -in a', 'correcthorse'],
  ['keytool -list -storepass %', 'correcthorse'],
  ['password: %', 'correcthorse'],
  ['Log in with password % and deploy', 'hunter22'],
  ['The password for the staging database is %.', 'Zx81kQpLm2vB'],
  ['I changed the password to "%"', 'hunter22'],
  ['POST https://chat.example.com/hooks/%', noise(26).toLowerCase()],
  ['https://hooks.example.com/catch/1234/%/', '3f9a'.repeat(8)],
  ['https://mainnet.infura.io/v3/%', '3f9a'.repeat(8)],
  ['密码：%', 'hunter22'],
  ['contraseña: %', 'hunter22'],
  ['Use % for now', noise(32)],
])('redacts only the value in %s, and finds it in a transcript', async (template, value) => {
  const text = template.replace('%', value)
  const redacted = template.replace('%', '[redacted]')
  expect(redact(text)).toBe(redacted)
  expect(redact(redacted)).toBe(redacted)
  expect(redact(JSON.stringify(text))).toBe(JSON.stringify(redacted))
  // Codex keeps a call's arguments as JSON inside a JSON string.
  for (const record of [{ text }, { arguments: JSON.stringify({ text }) }]) {
    expect(await scanned(Buffer.from(JSON.stringify(record)))).toHaveLength(1)
  }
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
  'Hash the password: argon2id, never md5',
  'Send the password to sha256sum, and see https://example.com/docs/hooks/use-local-storage-state-v2',
  'http://localhost:3000?email=bob@example.com',
  'design token: spacing-16-mobile',
  'PRIVATE_KEY=certs/server.pem USE_TOKEN=disabled SORT_KEY=created_at',
  'privateKey: Ed25519PrivateKey',
  'Make the tests pass: `npm run test:e2e2`',
  'getWorkflowRunStepsByRunId ExtractAllUserPromptsFromTranscript getUserByIdOrNullIfNoDbIsSet',
  '--- PASS: TestLogin2 (0.01s)',
  'errors = { password: "Password is required" }; ask("Password: ", retry, "x")',
  'mysql -u root -p shop; mkdir -p build; docker run -u 1000:1000 -p 8080:80 app; curl -u "$USER:$TOKEN" x',
  'TestE2E_AgentCommitsDuringTurn XMLHttpRequestEventTargetV2 useIPv6DNSResolverForAWSS3 ERR_OSSL_EVP_UNSUPPORTED_V3',
  `toolu_01${noise(22)} msg_01${noise(22)} 01ARZ3NDEKTSV4RRFFQ69G5FAV "integrity": "sha512-${noise(86)}=="`,
  `/var/folders/gz/${noise(30).toLowerCase()}/T/tmp.${noise(10)} dist/index-${noise(24)}.js https://example.com/d/${noise(44)}/edit`,
  wrapPacket({ to: 'coder#eyq5', token: noise(24) }, 'Go on.'),
])('leaves %s as typed', (text) => {
  expect(redact(text)).toBe(text)
  expect(secretsIn(JSON.stringify(text))).toEqual([])
})

const generated = (seed, encoding) => createHash('sha512').update(String(seed)).digest(encoding)

test.each([
  ['a prefix and base62', (seed) => `acme_live_${generated(seed, 'base64').replace(/\W/g, '').slice(0, 32)}`],
  ['a prefix and base64url', (seed) => `zq-${generated(seed, 'base64url').slice(0, 43)}`],
  ['a prefix and hex', (seed) => `acme_${generated(seed, 'hex').slice(0, 40)}`],
  ['base64 alone', (seed) => generated(seed, 'base64').slice(0, 40)],
])("redacts at least 98 in 100 of an unknown vendor's tokens: %s", (_, tokenOf) => {
  const whole = Array.from({ length: 1000 }, (_, seed) => redact(`Use ${tokenOf(seed)}.`) === 'Use [redacted].')
  expect(whole.filter(Boolean).length).toBeGreaterThanOrEqual(980)
})

test("a stream's scan names every kind of key that secretlint's rules do", async () => {
  const text = [
    ...keys,
    `sk-${noise(20)}T3BlbkFJ${noise(20)}`,
    `sk-ant-api03-${noise(93)}AA`,
    `gsk_${noise(52)}`,
    `hf_${noise(60).replace(/\d/g, '').slice(0, 34)}`,
    `ops_${btoa(JSON.stringify({ secretKey: noise(99) }))}`,
    `dapi${'3f'.repeat(16)}`,
    `cfut_${noise(40)}0123abcd`,
    `tskey-auth-${noise(12)}-${noise(32)}`,
    `AWS_SECRET_ACCESS_KEY=${noise(40)}`,
    `https://dev:${noise(12)}@example.com`,
    `postgres://app:${noise(12)}@db.example.com/shop`,
    `${pem('BEGIN')}\nMI${noise(62)}\n${noise(64)}\n${pem('END')}`,
  ].join(' \n. ')
  const { messages } = await lintSource({
    source: { content: text, filePath: 'keys.txt', contentType: 'text' },
    options: { config: { rules: [{ id: creator.meta.id, rule: creator }] } },
  })
  const found = await scanned(Buffer.from(text))
  const isFound = ({ range: [from, to] }) => found.some(({ offset, length }) => offset < to && from < offset + length)
  expect(messages.filter((message) => !isFound(message))).toEqual([])
  // One rule only reads comments, and another only Google's key files, which hold a private key.
  const untried = creator.rules.map(({ meta }) => meta.id).filter((id) => !messages.some(({ ruleId }) => ruleId === id))
  expect(untried.sort()).toEqual(['@secretlint/secretlint-rule-filter-comments', '@secretlint/secretlint-rule-gcp'])
})

test("a stream's scan passes over signed reasoning and pictures, but not the same text in a message", async () => {
  const found = (record) => scanned(Buffer.from(JSON.stringify(record)))
  const picture = noise(400).repeat(5000)
  expect(
    await found({
      signature: noise(300),
      encrypted_content: noise(300),
      source: { data: picture },
      url: `data:image/png;base64,${picture}`,
    }),
  ).toEqual([])
  expect(await found({ text: JSON.stringify({ data: noise(300) }) })).toMatchObject([{ kind: 'random token' }])
})

test('finds a random token of the least length after any run of shorter words', async () => {
  const words = fc.array(fc.stringMatching(/^[x-z]{0,23}[ é]$/), { maxLength: 8 })
  await fc.assert(
    fc.property(words, (before) => redact(`${before.join('')}${noise(24)}`) === `${before.join('')}[redacted]`),
    { seed: 1 },
  )
})

test('gets through text made of near misses', () => {
  for (const start of [
    'eyJ',
    'token=$a',
    '://a:',
    `${pem('BEGIN')}\n`,
    'Bearer ',
    '--token',
    'xsk-ant-',
    ' -p',
    'curl -u ',
  ]) {
    const text = `x${start}`.repeat(5000)
    expect(redact(`${text} ${keys[3]}`).includes(keys[3])).toBe(false)
  }
})

test('a stream gives the same secrets wherever it is cut', async () => {
  const near = fc.integer({ min: -21_000, max: 300 })
  await fc.assert(
    fc.asyncProperty(near, fc.integer({ min: 5000, max: 2 ** 21 }), async (shift, size) => {
      const bytes = Buffer.from(`${' '.repeat(2 ** 20 + shift)}${keys.join(' , ').concat(' , ').repeat(12)}`)
      expect(await scanned(bytes, size)).toEqual(secretsIn(bytes.toString()))
    }),
    { seed: 1, numRuns: 10 },
  )
})

test('a stream that is long enough for two threads gives each secret once, in order', async () => {
  const text = `${keys.join(' , ')} , ${'some words '.repeat(9001)}`.repeat(250)
  const found = await scanned(Buffer.from(text))
  expect(found).toHaveLength(keys.length * 250)
  expect(found).toEqual(secretsIn(text))
})

test('knows the names of files that hold secrets', () => {
  const secret = ['.env', 'api/.env.local', 'C:\\app\\.npmrc', 'keys/id_ed25519', 'tls/site.pem', 'config/secrets.yml']
  const plain = ['.env.example', 'src/env.ts', 'src/secrets.ts', 'id_rsa.pub', 'keyboard.md', 'package.json']
  expect([...secret, ...plain].filter(isSecretFile)).toEqual(secret)
})
