import type { Handoff } from '../../src-main/handoff/handoff.ts'

/** Names a handoff to an operation: by its instance, or by its session. */
export type Whose = { as: string } | { session: string }

export const whoseOf = ({ instance, session }: Handoff): Whose => (instance ? { as: instance } : { session })

/** By the session, so that a draft is the same in Sessions and in a review, and after the session joins. */
export const draftKey = ({ session }: Handoff, field: 'document' | 'original' | 'current' | 'constraint'): string =>
  `handoff:${session}:${field}`

export interface HandoffProps {
  handoff: Handoff
  editable?: boolean
  folded?: boolean
}
