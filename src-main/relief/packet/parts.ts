/** The parts of a packet that the person may leave out. Their own words, the handoff and the claims always go. */
export const optionalPartIds = ['replies', 'summary', 'subagents', 'steps', 'checks', 'state', 'unsure'] as const
export type OptionalPart = (typeof optionalPartIds)[number]
