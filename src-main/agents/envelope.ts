import { sha256 } from '../system/hash.ts'

/** What an envelope says of the packet inside it. */
export interface Address {
  /** The instance that the packet is for. */
  to: string
  /** Binds the session that receives it to that instance, once. */
  token: string
}

/**
 * The only prompts that Baton types. An agent acts on a prompt, and other users can read a command line, so history goes
 * into neither. None has a character that is special to a shell.
 */
export const prompts = {
  takeOver: 'Baton: take over from the packet above.',
  goOn: 'Baton: the usage limit that stopped you has reset, and the person asks you to go on where you stopped.',
} as const

export type Prompt = (typeof prompts)[keyof typeof prompts]

export const isBatonPrompt = (text: string): boolean => Object.values<string>(prompts).includes(text.trim())

const opening = /<baton-packet to="([^"\s]+)" token="(\w+)" sha256="([0-9a-f]{64})">/g
const closing = '</baton-packet>'

// White space is ignored, because terminals and agents alter it. A packet whose hash failed would be taken for the
// person's words.
const digest = (body: string): string => sha256(body.replace(/\s+/g, ' ').trim())

export function wrapPacket({ to, token }: Address, body: string): string {
  return `<baton-packet to="${to}" token="${token}" sha256="${digest(body)}">\n${body}\n${closing}`
}

/** The envelope of the notice that a session has moved. It holds no packet, and binds nothing. */
export const movedAddress: Address = { to: 'session', token: 'moved' }

/** Whether a record, as text or as JSON, begins with that notice. */
export const holdsMovedNotice = (text: string): boolean =>
  /<baton-packet to=\\*"session\\*" token=\\*"moved\\*" /.test(text.slice(0, 400))

/** Splits a prompt into the packets whose hash is valid and the remaining text, which is the person's. */
export function unwrapPackets(prompt: string): { text: string; packets: Address[] } {
  const packets: Address[] = []
  if (!prompt.includes('<baton-packet ')) return { text: prompt, packets }
  let text = ''
  let position = 0
  for (const match of prompt.matchAll(opening)) {
    if (match.index < position) continue
    const [tag, to = '', token = '', expected] = match
    const start = match.index + tag.length
    // The body may quote the closing tag, so each one is tried.
    let end = prompt.indexOf(closing, start)
    while (end >= 0 && digest(prompt.slice(start, end)) !== expected) end = prompt.indexOf(closing, end + 1)
    if (end < 0) continue
    packets.push({ to, token })
    text += prompt.slice(position, match.index)
    position = end + closing.length
  }
  return { text: packets.length > 0 ? (text + prompt.slice(position)).trim() : prompt, packets }
}
