import { z } from 'zod'
import { Refusal } from '../system/errors.ts'
import { containerMark } from '../system/machine.ts'
import { codeOfSecret, readCode } from './keys.ts'
import { readGitTarget } from './transport/git-remote.ts'

const text = z.string().min(1)
const storeSchema = z.object({
  target: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('folder'), path: text }),
    z.object({ kind: z.literal('s3'), bucket: text, prefix: z.string(), region: text, endpoint: text.optional() }),
    z.object({ kind: z.literal('git'), url: text.transform((url) => readGitTarget(`git+${url}`).url) }),
  ]),
  oneWinner: z.boolean(),
})

/** What `BATON_DEVICE` holds, with commas between: the store, a device's secret, and the codes that it is paired with. */
export interface Variable {
  /** Earlier releases left it out. Their variable is a device like any other of the person's. */
  store?: z.infer<typeof storeSchema>
  secret: string
  peers: string[]
}

export function writeVariable({ store, secret, peers }: Required<Variable>): string {
  // Parsing drops the AWS profile, which is this machine's.
  const encoded = Buffer.from(JSON.stringify(storeSchema.parse(store))).toString('base64url')
  return [containerMark + encoded, secret, ...peers].join(',')
}

export function readVariable(value: string): Variable {
  const parts = value.replace(/[\s"']/g, '').split(',')
  const encoded = parts[0]?.startsWith(containerMark) ? parts.shift()?.slice(containerMark.length) : undefined
  const [secret = '', ...peers] = parts
  try {
    codeOfSecret(secret)
    return {
      store: encoded ? storeSchema.parse(JSON.parse(Buffer.from(encoded, 'base64url').toString())) : undefined,
      secret: secret.toUpperCase(),
      peers: z.array(text).min(1).parse(peers.map(readCode)),
    }
  } catch {
    throw new Refusal('bad-device', 'BATON_DEVICE is cut short or altered. `baton device create` prints a new one.')
  }
}
