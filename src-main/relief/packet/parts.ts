/** The parts of a packet that the person may leave out. Their own words, the handoff and the claims always go. */
export const optionalParts = {
  replies: "The agent's replies",
  summary: 'The compaction summary',
  subagents: "Subagents' reports",
  steps: 'The last steps, with their output',
  checks: 'Checks',
  state: 'What exists now',
  unsure: 'Prompts that you may not have written',
} as const

export type OptionalPart = keyof typeof optionalParts
export const optionalPartIds = Object.keys(optionalParts) as OptionalPart[]
