/** The parts of a packet that the person may leave out. Their own words, the handoff and the claims always go. */
export const optionalPartIds = ['replies', 'summary', 'subagents', 'steps', 'checks', 'state', 'unsure'] as const
export type OptionalPart = (typeof optionalPartIds)[number]

const partOf: Record<string, OptionalPart> = {
  reply: 'replies',
  remark: 'replies',
  summary: 'summary',
  conclusion: 'subagents',
  unsure: 'unsure',
}

/** Whether a message of this kind belongs to one of these parts. */
export const isLeftOut = (kind: string, leftOut: OptionalPart[]): boolean =>
  leftOut.some((part) => part === partOf[kind])

/** How much a successor gets: a copy of the session itself, a packet, or only the person's words and the state of the work. */
export const carries = ['whole', 'packet', 'words'] as const
export type Carry = (typeof carries)[number]

/** What `words` leaves out. */
export const agentsParts: OptionalPart[] = ['replies', 'summary', 'subagents', 'steps', 'unsure']
