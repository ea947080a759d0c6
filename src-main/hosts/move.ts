import type { Baton } from '../catalog/baton.ts'
import { Refusal } from '../system/errors.ts'
import type { Watch } from '../system/streams.ts'
import type { Line } from './line.ts'
import type { Messages } from './messages.ts'

/** Throws unless the person agrees. `round` starts at 1. */
export type Ask = (offer: Messages['offer'], preview: Messages['preview'], round: number) => Promise<void>

/** One side of a move. The same giver and receiver serve both directions. */
export interface Side {
  baton: Baton
  line: Line
  watch: Watch
  /** Absent on the host. */
  person?: {
    /** Absent where they have agreed already. */
    ask?: Ask
    /** Called once the receiver may have begun to write. */
    onGo(): void
  }
}

/** What both sides know once a session has moved. */
export interface Moved {
  arrived: NonNullable<Messages['arrived']>
  left: NonNullable<Messages['left']>
}

const mostRounds = 3

/** Repeats a round, which gives nothing if the session or the receiver's folder changed under it. */
export async function inRounds<T>(round: (number: number) => Promise<T | undefined>): Promise<T> {
  for (let number = 1; number <= mostRounds; number++) {
    const result = await round(number)
    if (result) return result
  }
  throw new Refusal(
    'still-changing',
    'The session, or the folder that it goes to, kept changing during the move. It was not fenced, and nothing was started. Stop the agent, or let it end its turn.',
  )
}
