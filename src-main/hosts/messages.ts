import { z } from 'zod'

/** Raised whenever a message or their order changes. `hello` itself never does. */
export const protocol = 1

/** Safe as a file name and as an argument. */
const id = z.string().regex(/^[A-Za-z0-9][\w.-]{0,127}$/)
const words = z.string().max(4096)
const oneLine = words.regex(/^[^\p{Cc}\u2028\u2029]*$/u)
export const mostText = 100_000
const text = z.string().max(mostText)

const project = z.object({ name: words, remote: words.nullable(), rootCommit: words.nullable() })

export const mostListed = 50

const hostSession = z.object({
  id,
  title: oneLine,
  /** Its agent, state and folder. */
  detail: oneLine,
  /** It came from another machine, itself or through a predecessor, and has not left again. */
  arrived: z.boolean(),
})
export type HostSession = z.infer<typeof hostSession>

export const failureSchema = z.object({ message: words, plain: words })
export const progressSchema = z.object({ label: oneLine.max(60), done: z.number(), total: z.number().optional() })

/**
 * In the order of a move. The host says `hello`, and is told what is wanted. From `offer` on, the giver and the receiver
 * take turns. Where one of them says `false` or null, something has changed, and they begin again at `offer`.
 */
export const messages = {
  hello: z.object({ protocol: z.int(), version: z.string().regex(/^[\w.+-]{1,40}$/) }),
  request: z.discriminatedUnion('to', [
    /** `folders` are the readings of the folder that the person named, best first. */
    z.object({ to: z.literal('receive'), from: oneLine, folders: z.array(words).max(2), withSettings: z.boolean() }),
    z.object({ to: z.literal('give'), from: oneLine, session: words.optional(), project: project.optional() }),
  ]),
  sessions: z.array(hostSession).max(mostListed),
  chosen: id.nullable(),

  /** The capsule's bytes follow. `scratch` names a folder of the giver's, which shows whether the two share their data. */
  offer: z.object({ scratch: id, hasLeft: z.boolean(), warning: words }),
  /** `isThere`: the receiver has the whole conversation already, and installs nothing. */
  preview: z.object({ text, isThere: z.boolean(), wasShown: z.boolean().optional() }),
  go: z.boolean(),
  arrived: z.object({ session: id, text, isRunning: z.boolean() }).nullable(),
  /** `relief` is the one that fenced the giver's copy. */
  left: z.object({ relief: id.nullable(), text }).nullable(),
}

export type Messages = { [Name in keyof typeof messages]: z.infer<(typeof messages)[Name]> }
