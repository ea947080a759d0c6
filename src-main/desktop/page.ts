import { readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { app, protocol, session } from 'electron'
import { pathWithin } from '../system/files.ts'
import { packageRoot } from '../system/programs.ts'

// The page shows transcripts, which anyone may have written. It gets its own files and nothing else.

export const pageOrigin = 'baton://window'

const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

const types: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
}

export const isOurs = (url: string | undefined): boolean => url?.startsWith(`${pageOrigin}/`) ?? false

/** Must run before the app is ready. */
export function confinePages(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: 'baton', privileges: { standard: true, secure: true, codeCache: true } },
  ])
  app.on('web-contents-created', (_, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }))
    contents.on('will-frame-navigate', (event) => event.preventDefault())
    contents.on('will-attach-webview', (event) => event.preventDefault())
  })
}

export function servePage(): void {
  const { defaultSession } = session
  protocol.handle('baton', ({ url }) => respond(url))
  defaultSession.webRequest.onBeforeRequest(({ url }, decide) => decide({ cancel: !isOurs(url) }))
  defaultSession.setPermissionRequestHandler((_contents, _permission, decide) => decide(false))
  defaultSession.setPermissionCheckHandler(() => false)
  // The spell checker would download its dictionaries.
  defaultSession.setSpellCheckerLanguages([])
  defaultSession.setSpellCheckerEnabled(false)
}

async function respond(url: string): Promise<Response> {
  const folder = join(packageRoot, 'out', 'renderer')
  const file = join(folder, new URL(url).pathname)
  const type = types[extname(file)]
  const body = type && pathWithin(folder, file) ? await readFile(file).catch(() => undefined) : undefined
  if (!type || !body) return new Response(null, { status: 404 })
  return new Response(body, { headers: { 'content-type': type, 'content-security-policy': policy } })
}
