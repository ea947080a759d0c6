import type { Shown, SuccessorChoice } from '../../src-main/team/relief-types.ts'

/**
 * What the person has seen of each review. A review updates by itself, perhaps out of sight, so an approval covers what
 * it opened with and what the person changed in it since. If anything else differs, the core refuses and says how.
 */
export class SeenReviews {
  readonly #reviews = new Map<string, { choice: SuccessorChoice; shown: Shown }>()
  readonly #load: (id: string, choice: SuccessorChoice) => Promise<Shown | undefined>

  constructor(load: (id: string, choice: SuccessorChoice) => Promise<Shown | undefined>) {
    this.#load = load
  }

  /** Call it whenever a review is drawn. Only the first call counts, and later ones only for a changed successor. */
  note(id: string, choice: SuccessorChoice, shown: Shown | undefined): void {
    const earlier = this.#reviews.get(id)
    if (!shown || earlier?.choice === choice) return
    this.#reviews.set(id, { choice, shown: { ...(earlier?.shown ?? shown), successor: shown.successor } })
  }

  /** The person edited the handoff themselves. */
  async renewHandoff(id: string, choice: SuccessorChoice): Promise<void> {
    const handoff = (await this.#load(id, choice))?.handoff
    const seen = this.#reviews.get(id)
    if (seen && handoff) seen.shown.handoff = handoff
  }

  /** Call it after a refusal has shown the person what changed. The next drawing then counts as seen. */
  forget(id: string): void {
    this.#reviews.delete(id)
  }

  /** What an approval with this choice covers. Undefined for a review that was never drawn. */
  async covering(id: string, choice: SuccessorChoice): Promise<Shown | undefined> {
    const seen = this.#reviews.get(id)
    if (seen && seen.choice !== choice) this.note(id, choice, await this.#load(id, choice))
    return this.#reviews.get(id)?.shown
  }

  /** The same for several, by their ids. */
  async coveringAll(ids: string[], choice: SuccessorChoice): Promise<Record<string, Shown>> {
    const all: Record<string, Shown> = {}
    for (const id of ids) {
      const shown = await this.covering(id, choice)
      if (shown) all[id] = shown
    }
    return all
  }
}
