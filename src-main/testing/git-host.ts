import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { assertThrowaway } from './home.ts'

/** As the git proxy of a cloud container does: any branch may be pushed or forced, and nothing else. */
const onlyBranches = `#!/bin/sh
while read -r old new ref; do
  case "$ref" in refs/heads/*) ;; *) echo "Only branches may be pushed" >&2; exit 1 ;; esac
  case "$new" in *[!0]*) ;; *) echo "Nothing may be deleted" >&2; exit 1 ;; esac
done
`

/** An empty bare repository beside a home. */
export function makeRemote(home, { branchesOnly = false } = {}) {
  const name = `${crypto.randomUUID()}.git`
  const path = join(home.root, name)
  const git = (...args) => home.git(path, ...args)
  const hook = (event, script) => chmodSync(home.write(join(path, 'hooks', event), script), 0o755)
  home.git(home.root, 'init', '-q', '--bare', path)
  git('config', 'http.receivepack', 'true')
  if (branchesOnly) hook('pre-receive', onlyBranches)
  return {
    ...{ name, path, git, hook },
    url: `git+file://${path}`,
    refs: () => git('for-each-ref', '--format=%(refname)').split('\n').filter(Boolean),
    /** Every object that it holds, unpacked. */
    contents: () =>
      execFileSync('git', ['cat-file', '--batch-all-objects', '--batch'], {
        ...{ cwd: path, env: home.env, encoding: 'latin1', maxBuffer: 1 << 28 },
      }),
  }
}

/** An https server on loopback. Clients must trust `certificate`, which is a file. */
export async function startHttps(home, answer) {
  const [key, certificate] = ['key', 'certificate'].map((name) => join(home.root, `${name}-${crypto.randomUUID()}.pem`))
  const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1']
  const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes']
  execFileSync('openssl', ['req', ...kind, ...subject, '-keyout', key, '-out', certificate], {
    ...{ env: home.env, stdio: 'pipe' },
  })
  const server = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, answer)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const origin = `https://127.0.0.1:${server.address().port}`
  return { origin, certificate, close: () => server.close().closeAllConnections() }
}

/** Git's own HTTP back end, for the remotes beside a home. `interfere` may answer a request itself, by giving true. */
export async function startGitHost(home) {
  assertThrowaway(home.env)
  const host = { requests: [], bytesUp: 0, bytesDown: 0, interfere: (_request, _response, _body): unknown => false }
  const { origin, certificate, close } = await startHttps(home, async (request, response) => {
    const { method, url, headers } = request
    const [path, query = ''] = url.split('?')
    const body = await buffer(request)
    host.requests.push(`${method} ${url}`)
    host.bytesUp += body.length
    if (await host.interfere(request, response, body)) return
    const env = {
      ...{ ...home.env, GIT_PROJECT_ROOT: home.root, GIT_HTTP_EXPORT_ALL: '1', GIT_PROTOCOL: headers['git-protocol'] },
      ...{ REQUEST_METHOD: method, PATH_INFO: path, QUERY_STRING: query, CONTENT_TYPE: headers['content-type'] },
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    }
    const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] })
    backend.stdin.on('error', () => {}).end(body)
    const output = await buffer(backend.stdout)
    const end = output.indexOf('\r\n\r\n')
    const lines = output.toString('latin1', 0, end).split('\r\n')
    const { Status = '200', ...fields } = Object.fromEntries(lines.map((line) => line.split(': ')))
    host.bytesDown += output.length
    response.writeHead(Number.parseInt(Status, 10), fields).end(output.subarray(end + 4))
  })
  return Object.assign(host, {
    close,
    env: { GIT_SSL_CAINFO: certificate },
    urlOf: ({ name }) => `git+${origin}/${name}`,
  })
}
