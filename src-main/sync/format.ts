import { createHash, createHmac } from 'node:crypto'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import { chunkSchema, hashSchema } from '../chunks/cut.ts'
import { codeOfSecret, identityOfSecret, isSignedBy, recipientOfCode, seal, sign, unseal } from './keys.ts'

/** docs/formats.md specifies everything in this file. */
const format = 1

const id = z.string().regex(/^[A-Za-z0-9][\w-]{0,127}$/)
const outbox = z.string().regex(/^[0-9a-f]{32}$/)
const code = z.string().regex(/^baton1[a-z0-9]{58}$/)
const text = z.string().max(4096)
const time = z.int().min(0).max(8.64e15)
const count = z.int().min(0)
/** Restricted, because device names appear in notices that an agent reads. */
const deviceName = z.string().transform((name) => name.replace(/[^\p{L}\p{M}\p{N} ._'-]/gu, '').slice(0, 64))

const project = z.object({ name: text, remote: text.nullable(), rootCommit: text.nullable() })

/** A checkpoint that a device has put in the store: enough to list it, and where its manifest is. */
const offerSchema = z.object({
  id,
  session: id,
  nativeId: id,
  // A later release may know more agents, and its other offers should still be read.
  agent: z.enum(agentIds).nullable().catch(null),
  title: text.nullable(),
  project,
  /** How often the session had been taken when this was made. */
  turn: count,
  sequence: count,
  takenAt: time,
  expiresAt: time,
  bytes: count,
  changedFiles: count,
  /** The session had ended, or a person sent it. Only then is it installed automatically. */
  handedOver: z.boolean(),
  /** When a person last pushed the session. Its later checkpoints keep this until it is taken. */
  pushedAt: time.optional(),
  /** Its work has gone on in another session. False where a person pushed it all the same. */
  replaced: z.boolean().optional(),
  to: code.nullable(),
  manifest: z.array(chunkSchema),
})
export type Offer = z.infer<typeof offerSchema>
export const pageSchema = z.array(offerSchema)

const takeSchema = z.object({ session: id, turn: count, outbox, name: deviceName })
export type Take = z.infer<typeof takeSchema>

const headSchema = z.object({
  outbox,
  /** In an outbox for one device: the sender's main outbox, by which takes name it. */
  main: outbox.optional(),
  name: deviceName,
  serial: count,
  sentAt: time,
  /** When the last of its offers expires. */
  expiresAt: time,
  key: z.string().regex(/^AGE-SECRET-KEY-1[A-Z0-9]{58}$/),
  pages: z.array(hashSchema),
  takes: z.array(takeSchema),
  acknowledged: z.array(id),
  wants: z.array(text),
  /** In the main outbox: the projects that are turned on. */
  sends: z.array(project).optional(),
  /** In the main outbox: the containers that this device created. */
  containers: z.array(z.object({ code, name: deviceName })).optional(),
})
export type Head = z.infer<typeof headSchema>

const checkouts = z.array(project.extend({ folder: text })).max(200)
const pairingMessage = z.discriminatedUnion('step', [
  z.object({
    step: z.literal('hello'),
    name: deviceName,
    nonce: hashSchema,
    teammate: z.boolean(),
    answers: code.optional(),
  }),
  z.object({ step: z.literal('answer'), agreed: z.boolean(), checkouts }),
  z.object({ step: z.literal('found'), checkouts }),
])
export type PairingMessage = z.infer<typeof pairingMessage>

const bodies = { head: headSchema, take: takeSchema, pairing: z.object({ code: text, message: pairingMessage }) }
type Kind = keyof typeof bodies
type Body<K extends Kind> = z.infer<(typeof bodies)[K]>

const letterSchema = z.object({
  format: z.int(),
  from: code,
  to: z.array(code),
  body: z.string(),
  signature: z.base64(),
})

/** The recipients are signed too, so that one of them cannot forward a message as if it were meant for someone else. */
const signedPart = (kind: Kind, to: string[], body: string): Buffer =>
  Buffer.from(`baton-sync/${format}/${kind}\n${to.join(',')}\n${body}`)

/** Signs, then seals to the others, and to the key with which this device will read it back. */
export function sealSigned<K extends Kind>(
  secret: string,
  others: string[],
  kind: K,
  content: Body<K>,
  readBackWith = secret,
): Promise<Uint8Array> {
  const from = codeOfSecret(secret)
  const to = [codeOfSecret(readBackWith), ...others]
  const body = JSON.stringify(content)
  const signature = Buffer.from(sign(secret, signedPart(kind, to, body))).toString('base64')
  return seal(to.map(recipientOfCode), Buffer.from(JSON.stringify({ format, from, to, body, signature })))
}

export type Unread = 'not-ours' | 'damaged' | 'newer' | 'unsigned'

/** `from` has signed it. Whether that device is to be trusted is the caller's question. */
export async function openSigned<K extends Kind>(
  secret: string,
  kind: K,
  sealed: Uint8Array,
): Promise<{ from: string; content: Body<K> } | Unread> {
  const opened = await unseal(identityOfSecret(secret), sealed)
  if (typeof opened === 'string') return opened
  try {
    const json = JSON.parse(Buffer.from(opened).toString('utf8'))
    if (json.format > format) return 'newer'
    const { from, to, body, signature } = letterSchema.parse(json)
    if (!isSignedBy(from, signedPart(kind, to, body), Buffer.from(signature, 'base64'))) return 'unsigned'
    if (!to.includes(codeOfSecret(secret))) return 'not-ours'
    return { from, content: bodies[kind].parse(JSON.parse(body)) as Body<K> }
  } catch {
    return 'unsigned'
  }
}

export const headsFolder = 'heads'
export const headName = (outbox: string): string => `${headsFolder}/${outbox}`
export const objectsFolder = (outbox: string): string => `objects/${outbox}`

/** Keyed, so that nobody can tell whether the store holds a file that they know. */
export function objectName({ outbox, key }: { outbox: string; key: string }, hash: string): string {
  return `${objectsFolder(outbox)}/${createHmac('sha256', key).update(hash).digest('hex').slice(0, 32)}`
}

export function takeName({ session, turn }: Pick<Take, 'session' | 'turn'>): string {
  return `takes/${createHash('sha256').update(`${session}/${turn}`).digest('hex').slice(0, 32)}`
}

/** False for conflict copies and the like, which are never deleted. */
export const isOwnName = (name: string): boolean => /\/[0-9a-f]{32}$/.test(name)
