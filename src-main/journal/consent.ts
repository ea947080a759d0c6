import { codeOf, Refusal } from '../system/errors.ts'
import { sha256 } from '../system/hash.ts'

/** How the person agrees to a plan. With neither field set, they accept the current plan unseen. */
export interface Consent {
  /** The fingerprint of the plan that they were shown. */
  fingerprint?: string
  /** Shows a plan, and throws unless they agree. */
  confirm?(preview: string): Promise<void>
}

const mostQuestions = 3

/** `essence` holds every part of a plan that affects the person's decision. */
export const fingerprintOf = (essence: unknown): string => sha256(JSON.stringify(essence)).slice(0, 16)

export function refuseIfChanged(shown: string | undefined, now: string): void {
  if (shown === undefined || shown === now) return
  throw new Refusal('changed', 'What would happen has changed since the preview. Nothing was changed. Look again.')
}

/**
 * Shows a plan, then applies exactly that one. `apply` plans again and calls `refuseIfChanged`, and the person is then
 * shown the new plan. A preview without `text` has nothing to ask about.
 */
export async function withConsent<Result>(
  { fingerprint, confirm }: Consent,
  preview: () => Promise<{ fingerprint: string; text?: string }>,
  apply: (fingerprint: string | undefined) => Promise<Result>,
): Promise<Result> {
  if (fingerprint !== undefined || !confirm) return apply(fingerprint)
  for (let asked = 1; ; asked++) {
    const shown = await preview()
    if (shown.text) await confirm(asked > 1 ? `This has changed since the last preview.\n\n${shown.text}` : shown.text)
    try {
      return await apply(shown.fingerprint)
    } catch (error) {
      if (codeOf(error) !== 'changed' || asked === mostQuestions) throw error
    }
  }
}
