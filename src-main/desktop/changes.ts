import type { Baton } from '../catalog/baton.ts'
import type { Change } from './contract.ts'

/** Tells the window what has changed. What is noted in one turn of the event loop goes out as one change. */
export class Changes {
  readonly #baton: Baton
  readonly #tell: (change: Change) => void
  #noted: Change | undefined
  #version: string | undefined

  constructor(baton: Baton, tell: (change: Change) => void) {
    this.#baton = baton
    this.#tell = tell
    baton.catalog.onChange = (sessions) => this.note({ sessions })
  }

  /** `team` only asks to look: a write that was told already is not told again. */
  note({ sessions, team, files }: Change): void {
    if (!this.#noted) setImmediate(() => this.flush())
    this.#noted ??= {}
    if (sessions) this.#noted.sessions = [...new Set([...(this.#noted.sessions ?? []), ...sessions])]
    if (team) this.#noted.team = true
    if (files) this.#noted.files = true
  }

  flush(): void {
    const { team, ...change } = this.#noted ?? {}
    this.#noted = undefined
    const before = this.#version
    if (team) this.#version = this.#baton.store.version()
    if (this.#version !== before) this.#tell({ ...change, team: true })
    else if (change.sessions || change.files) this.#tell(change)
  }
}
