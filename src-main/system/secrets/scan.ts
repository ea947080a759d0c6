import { namedSecretsIn, type Secret, secretReach, secretsIn } from './redact.ts'

export type { Secret }

const pieceBytes = 2 ** 19

/** Scans a stream in bounded memory. Offsets are in bytes from its start. */
export function secretScanner(): { push(chunk: Uint8Array): void; end(): Secret[] } {
  const found: Secret[] = []
  // Secrets are ASCII, so each byte can stand for a character, whatever the text's encoding splits.
  let held = ''
  let heldAt = 0
  let settled = 0

  /** Reports what starts before `limit`. Text on both sides of it stays, so the next scan sees each secret whole. */
  function scan(limit: number): void {
    for (const secret of namedSecretsIn(held)) {
      const offset = heldAt + secret.offset
      if (offset < settled || secret.offset >= limit) continue
      found.push({ ...secret, offset })
      settled = offset + secret.length
    }
    settled = Math.max(settled, heldAt + limit)
    const dropped = Math.max(0, limit - secretReach)
    held = held.slice(dropped)
    heldAt += dropped
  }

  return {
    push(chunk) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength)
      for (let at = 0; at < bytes.length; at += pieceBytes) {
        held += bytes.toString('latin1', at, at + pieceBytes)
        if (held.length >= pieceBytes) scan(held.length - secretReach)
      }
    },
    end() {
      scan(held.length)
      return found
    },
  }
}

export function findSecrets(content: Uint8Array | string): Secret[] {
  if (typeof content === 'string') return secretsIn(content)
  const scanner = secretScanner()
  scanner.push(content)
  return scanner.end()
}

const secretNames = [
  /(^|\/)(\.env(\.[^/]+)?|[^/]+\.env|\.envrc|\.dev\.vars)$/,
  /(^|\/)(\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.htpasswd|\.git-credentials|kubeconfig)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)(_[^/.]+)?$/,
  /(^|\/)\.?(credentials|secrets?|client_secret[^/]*|service[-_]?account[^/]*)\.(json|ya?ml|toml|ini|txt)$/,
  /(^|\/)(\.aws\/credentials|\.kube\/config|\.docker\/config\.json|\.[\w-]+\/(auth|oauth_creds)\.json)$/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)$/,
]

/** Whether a file of this name usually holds a secret. Templates such as `.env.example` do not. */
export function isSecretFile(path: string): boolean {
  const name = path.replaceAll('\\', '/').toLowerCase()
  return !/[.-](example|sample|template|dist)(\.\w+)?$/.test(name) && secretNames.some((pattern) => pattern.test(name))
}
