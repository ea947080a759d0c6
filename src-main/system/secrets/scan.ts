import { type Secret, secretReach } from './redact.ts'
import { SharedScan } from './second-thread.ts'

const pieceBytes = 2 ** 19

/** Where agents keep a vendor's signed or encrypted reasoning, and pictures. It is random, and in every transcript. */
const opaqueField =
  /(?:[{,]\s*"(?:signature|thoughtSignature|encrypted_?[Cc]ontent|reasoning(?:Opaque|EncryptedContent)|data|base64)": ?"|;base64,)$/

const isOpaque = (text: string, { kind, offset, length }: Secret): boolean =>
  kind === 'random token' && length >= 64 && opaqueField.test(text.slice(Math.max(0, offset - 60), offset))

interface SecretScanner extends Disposable {
  push(chunk: Uint8Array): void
  end(): Promise<Secret[]>
}

/** Scans a stream in bounded memory, by the rules that redact a packet. Offsets are in bytes from its start. */
export function secretScanner(): SecretScanner {
  const shared = new SharedScan()
  const pieces: Promise<{ secrets: (Secret & { opaque: boolean })[]; end: number }>[] = []
  // Secrets are ASCII, so each byte can stand for a character, whatever the text's encoding splits.
  let held = ''
  let heldAt = 0

  /** What starts before `limit`. Text on both sides of that is held, so the next piece sees each secret whole. */
  async function scan(text: string, at: number, limit: number): (typeof pieces)[number] {
    const secrets = (await shared.secretsIn(text))
      .filter(({ offset }) => offset < limit)
      .map((secret) => ({ ...secret, offset: at + secret.offset, opaque: isOpaque(text, secret) }))
    return { secrets, end: at + limit }
  }

  return {
    push(chunk) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength)
      for (let at = 0; at < bytes.length; at += pieceBytes) {
        held += bytes.toString('latin1', at, at + pieceBytes)
        if (held.length < pieceBytes) continue
        pieces.push(scan(held, heldAt, held.length - secretReach))
        heldAt += held.length - 2 * secretReach
        held = held.slice(-2 * secretReach)
      }
    },
    async end() {
      const found: Secret[] = []
      let settled = 0
      for (const { secrets, end } of await Promise.all([...pieces, scan(held, heldAt, held.length)])) {
        for (const { opaque, ...secret } of secrets) {
          if (secret.offset < settled) continue
          if (!opaque) found.push(secret)
          settled = secret.offset + secret.length
        }
        settled = Math.max(settled, end)
      }
      return found
    },
    [Symbol.dispose]: () => shared[Symbol.dispose](),
  }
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
