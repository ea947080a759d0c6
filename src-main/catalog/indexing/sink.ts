import { isBatonPrompt, movedAddress, unwrapPackets } from '../../agents/envelope.ts'
import { type Event, isEntry } from '../../agents/events.ts'
import type { Sink } from '../../agents/reader.ts'

/** Numbers entries in the same way for every reader, and splits packets off the person's words. */
export abstract class NumberingSink implements Sink {
  next = 1
  bytesRead = 0

  get detail(): boolean {
    return false
  }

  get full(): boolean {
    return false
  }

  wantsOutput(_command: string): boolean {
    return false
  }

  emit(event: Event): void {
    if (event.type === 'instruction' && isBatonPrompt(event.text)) {
      this.emit({ type: 'notice', text: event.text, time: event.time, packetTokens: [] })
      return
    }
    if (event.type === 'instruction') {
      const { text, packets } = unwrapPackets(event.text)
      if (packets.length > 0) {
        const tokens = packets.map(({ token }) => token).filter((token) => token !== movedAddress.token)
        this.emit({
          type: 'notice',
          text: event.text,
          time: event.time,
          packetTokens: tokens.length > 0 ? tokens : undefined,
        })
        if (text === '') return
        event.text = text
      }
    }
    if (isEntry(event)) this.next++
    this.take(event, this.next - 1)
  }

  restart(): void {
    this.next = 1
  }

  /** `at` is the number of this entry, or of the last one. */
  protected abstract take(event: Event, at: number): void
}
