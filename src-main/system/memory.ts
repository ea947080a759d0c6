import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/**
 * Parsed records die young. Left to itself, V8 grows their space to 128 MB over a long session, and is no quicker for it.
 * Starting a thread undoes this.
 */
export function keepYoungMemorySmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1')
}

let collector: (() => void) | undefined

/** Left to itself, V8 lets over 100 MB of spent buffers pile up behind a long stream. */
export function collectGarbage(): void {
  if (!collector) setFlagsFromString('--expose-gc')
  collector ??= runInNewContext('gc') as () => void
  collector()
}
