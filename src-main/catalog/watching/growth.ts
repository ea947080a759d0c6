import { statSync } from 'node:fs'
import type { AgentId } from '../../agents/agent.ts'
import { agents } from '../../agents/index.ts'
import { isRunning } from '../liveness.ts'
import type { Session } from '../session.ts'

const everyMs = 1000
/** Where an open session cannot be told from a closed one, it is followed for this long after its last record. */
const followMs = 24 * 60 * 60_000

function readSize(file: string): number | undefined {
  try {
    return statSync(file).size
  } catch {
    // The next scan finds it gone, or names why it cannot be read.
    return undefined
  }
}

/** On macOS and Windows a folder's watcher hears nothing of what is appended to a file that is held open. */
export class GrowthPoller {
  readonly #timer: NodeJS.Timeout
  #followed = new Map<string, { session: Session; size: number | undefined }>()

  constructor(onGrowth: (agent: AgentId, id: string) => void) {
    this.#timer = setInterval(() => {
      for (const [file, followed] of this.#followed) {
        const size = readSize(file)
        if (size !== followed.size) onGrowth(followed.session.agent, followed.session.id)
        followed.size = size
      }
    }, everyMs)
  }

  /** Follows those of these sessions whose file may be held open, instead of the earlier ones. */
  follow(sessions: Session[], now: number): void {
    const mayBeOpen = (session: Session): boolean =>
      isRunning(session) ||
      (session.liveness === 'unknown' &&
        agents[session.agent].holdsTranscriptOpen === true &&
        now - session.lastSignAt < followMs)
    this.#followed = new Map(
      sessions
        .filter((session) => session.file.endsWith('.jsonl') && mayBeOpen(session))
        .map((session) => [session.file, this.#followed.get(session.file) ?? { session, size: session.bytes }]),
    )
  }

  close(): void {
    clearInterval(this.#timer)
  }
}
