import { randomBytes } from 'node:crypto'
import { Agent as HttpAgent } from 'node:http'
import { Agent as HttpsAgent } from 'node:https'
import { setTimeout } from 'node:timers/promises'
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
} from '@aws-sdk/client-s3'
import { codeOf, messageOf, Refusal } from '../../system/errors.ts'
import type { Env } from '../../system/machine.ts'
import type { Credentials } from './aws.ts'
import {
  formatFolder,
  largestObject,
  nameOfTarget,
  type S3Target,
  type StoredObject,
  type Transport,
} from './transport.ts'

const attempts = 4
const conflictAttempts = 7

/** Every setting that the SDK would otherwise look for in this process's environment and home. */
const fixed = {
  authSchemePreference: [],
  defaultsMode: 'standard',
  disableClockSkewCorrection: false,
  disableS3ExpressSessionAuth: true,
  ignoreConfiguredEndpointUrls: true,
  maxAttempts: attempts,
  retryMode: 'standard',
  // Several S3-compatible servers reject the newer checksums, and age authenticates every byte.
  requestChecksumCalculation: 'WHEN_REQUIRED',
  responseChecksumValidation: 'WHEN_REQUIRED',
  sigv4aSigningRegionSet: ['*'],
  useArnRegion: false,
  useDualstackEndpoint: false,
  useFipsEndpoint: false,
  userAgentAppId: 'baton',
} satisfies S3ClientConfig

/** Connections that follow `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, in either case, which the SDK ignores. */
function requestHandler(env: Env): S3ClientConfig['requestHandler'] {
  const read = (name: string): string | undefined => env[name.toLowerCase()] || env[name] || undefined
  function proxy(name: string): string | undefined {
    // curl and AWS's command line also take a bare host and port.
    const address = read(name)?.replace(/^(?!\w+:\/\/)/, 'http://')
    if (!address || /^https?:$/.test(URL.parse(address)?.protocol ?? '')) return address
    throw new Refusal('store-unreachable', `${name} is not the address of an http or https proxy.`)
  }
  const options = { keepAlive: true, maxSockets: 50 }
  const NO_PROXY = read('NO_PROXY')
  return {
    connectionTimeout: 10_000,
    socketTimeout: 30_000,
    // Given only options, the SDK would send large bodies on a connection of its own.
    httpAgent: new HttpAgent({ ...options, proxyEnv: { HTTP_PROXY: proxy('HTTP_PROXY'), NO_PROXY } }),
    httpsAgent: new HttpsAgent({ ...options, proxyEnv: { HTTPS_PROXY: proxy('HTTPS_PROXY'), NO_PROXY } }),
  }
}

const statusOf = (error: unknown): number | undefined =>
  (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode
const nameOf = (error: unknown): string => (error instanceof Error ? error.name : '')

/** S3, or any server that speaks it. The SDK repeats requests that fail on the way, are throttled or get a 5xx. */
export class S3Transport implements Transport {
  readonly #client: S3Client
  readonly #target: S3Target
  readonly #root: string
  readonly #options: { abortSignal?: AbortSignal }

  constructor(target: S3Target, credentials: Credentials, env: Env, signal?: AbortSignal) {
    const { region, endpoint, prefix } = target
    this.#target = target
    this.#root = `${prefix ? `${prefix}/` : ''}${formatFolder}/`
    this.#options = { abortSignal: signal }
    this.#client = new S3Client({
      ...fixed,
      requestHandler: requestHandler(env),
      credentials,
      region,
      endpoint,
      forcePathStyle: Boolean(endpoint),
      followRegionRedirects: !endpoint,
    })
  }

  async prepare(): Promise<{ oneWinner: boolean }> {
    await this.list('heads')
    // Some S3-compatible servers ignore `If-None-Match`.
    const name = `takes/${randomBytes(16).toString('hex')}`
    await this.create(name, new Uint8Array(1))
    const oneWinner = !(await this.create(name, new Uint8Array(1)))
    await this.remove(name)
    return { oneWinner }
  }

  list(folder: string): Promise<StoredObject[]> {
    return this.#attempt(async () => {
      const entries: StoredObject[] = []
      const query = { Bucket: this.#target.bucket, Prefix: `${this.#root}${folder}/`, Delimiter: '/' }
      let ContinuationToken: string | undefined
      do {
        const page = await this.#client.send(new ListObjectsV2Command({ ...query, ContinuationToken }), this.#options)
        for (const { Key = '', ETag = '', LastModified } of page.Contents ?? []) {
          const name = Key.slice(this.#root.length)
          if (!Key.endsWith('/')) entries.push({ name, version: ETag, storedAt: LastModified?.getTime() })
        }
        ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined
      } while (ContinuationToken)
      return entries
    })
  }

  get(name: string): Promise<Uint8Array | undefined> {
    return this.#attempt(async () => {
      for (let attempt = 1; ; attempt++) {
        const object = await this.#client
          .send(new GetObjectCommand(this.#place(name)), this.#options)
          .catch((error) => {
            if (nameOf(error) !== 'NoSuchKey') throw error
          })
        if (!object?.Body) return undefined
        if ((object.ContentLength ?? 0) > largestObject) {
          await object.Body.transformToWebStream().cancel()
          return undefined
        }
        try {
          return await object.Body.transformToByteArray()
        } catch (error) {
          // The SDK's own retries end when the headers arrive.
          if (attempt === attempts) throw error
        }
      }
    })
  }

  async put(name: string, Body: Uint8Array): Promise<void> {
    await this.#attempt(() => this.#client.send(new PutObjectCommand({ ...this.#place(name), Body }), this.#options))
  }

  create(name: string, Body: Uint8Array): Promise<boolean> {
    return this.#attempt(async () => {
      for (let attempt = 1; ; attempt++) {
        try {
          await this.#client.send(new PutObjectCommand({ ...this.#place(name), Body, IfNoneMatch: '*' }), this.#options)
          return true
        } catch (error) {
          if (statusOf(error) === 412) return false
          // A server without conditional writes is used like a folder.
          if (statusOf(error) === 501) return this.put(name, Body).then(() => true)
          // 409: another write to this name was under way, and nobody has won yet.
          if (statusOf(error) !== 409 || attempt === conflictAttempts) throw error
          await setTimeout(Math.random() * 50 * 2 ** attempt)
        }
      }
    })
  }

  async remove(name: string): Promise<void> {
    await this.#attempt(() => this.#client.send(new DeleteObjectCommand(this.#place(name)), this.#options))
  }

  async flush(): Promise<void> {}

  close(): void {
    this.#client.destroy()
  }

  #place(name: string): { Bucket: string; Key: string } {
    return { Bucket: this.#target.bucket, Key: this.#root + name }
  }

  async #attempt<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work()
    } catch (cause) {
      this.#options.abortSignal?.throwIfAborted()
      throw cause instanceof Refusal ? cause : this.#failure(cause)
    }
  }

  #failure(cause: unknown): Refusal {
    const { bucket, endpoint } = this.#target
    const store = `The sync store ${nameOfTarget(this.#target)}${endpoint ? ` at ${new URL(endpoint).host}` : ''}`
    const status = statusOf(cause)
    const name = nameOf(cause)
    const refusal = (code: string, text: string): Refusal => new Refusal(code, `${store} ${text}`, { cause })
    if (name === 'NoSuchBucket') return refusal('store-missing', `has no bucket "${bucket}". Create it there first.`)
    if (name === 'RequestTimeTooSkewed') return refusal('clock', "says that this machine's clock is wrong. Set it.")
    if (status === 401 || status === 403 || /Token/.test(name)) {
      return refusal('store-denied', `refused the credentials (${name}). Check the AWS keys and what they may do.`)
    }
    if (status && status >= 300) return refusal('store-failed', `answered ${status} (${name}): ${messageOf(cause)}`)
    return refusal('store-unreachable', `cannot be reached (${codeOf(cause) ?? messageOf(cause)}).`)
  }
}
