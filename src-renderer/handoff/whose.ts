/** Names a handoff to an operation: by its instance, or by its session. */
export type Whose = { as: string } | { session: string }
