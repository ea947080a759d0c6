import type { Baton } from '../../catalog/baton.ts'
import { clip } from '../../system/text.ts'
import type { RolloverReason } from '../../team/relief-types.ts'
import { findOpenRequest } from '../../team/reliefs.ts'
import { findHandoffSession, type Subject } from '../chain.ts'
import { digestOf, type HandoffDocument, maxObjective } from '../document.ts'
import { buildHandoff } from '../handoff.ts'
import { findRevision } from '../revisions.ts'
import { draftObjective } from './from-record.ts'
import { type Guidance, guidanceFor } from './guidance.ts'

/** A document to edit and hand back whole. Only the document's own fields are content. */
export interface Draft extends HandoffDocument {
  base: number
  /** The digest of Baton's own draft. If it still matches the content, nobody has edited the draft. */
  recordDigest?: string
  reasons: RolloverReason[]
  inherited: { originalObjective: string | null; constraints: string[]; lineage: string }
  guidance: Guidance
}

/** Starts from the newest revision, so that nobody's edits are lost, unless there is none or `fromRecord` is set. */
export function buildDraft(
  baton: Baton,
  { instance, brief }: Subject,
  { reason, fromRecord }: { reason: RolloverReason[]; fromRecord: boolean },
  asker: { isPerson: boolean; session: string | undefined },
): Draft {
  // An agent that asks for its own draft is always mid-turn, so do not report its turn as interrupted.
  const ending = asker.session === brief.id ? ({ kind: 'answered' } as const) : brief.ending
  const reasons = reason.length > 0 ? reason : ((instance && findOpenRequest(baton.store, instance.id))?.reasons ?? [])
  const handoff = buildHandoff(baton, instance, { ...brief, ending }, fromRecord ? 'record' : undefined)
  const { document, current, proposed, original, constraints, lineage } = handoff
  const keepsObjective = !current || proposed?.text === document.objective
  // A person may edit the objective, and what they leave becomes the objective. So they get all of it.
  const shown = (text: string): string => (asker.isPerson ? clip(text.trim(), maxObjective) : draftObjective(text))
  const content = { ...document, objective: keepsObjective ? document.objective : shown(current.text) }
  return {
    ...content,
    base:
      handoff.revision ?? findRevision(baton.store, findHandoffSession(baton.store, instance, brief))?.revision ?? 0,
    ...(handoff.author === 'record' && { recordDigest: digestOf(content) }),
    reasons,
    inherited: {
      originalObjective: original && draftObjective(original.text),
      constraints: constraints.map(({ text }) => text),
      lineage,
    },
    guidance: guidanceFor(baton.machine, brief.cwd, reasons),
  }
}
