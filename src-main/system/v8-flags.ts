import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/**
 * Parsed records die young. Left to itself, V8 grows their space to 128 MB over a long session, and is no quicker for it.
 * A small space is swept sooner alone than with helpers. Call it again after starting a thread, which undoes the bound.
 */
export function keepYoungMemorySmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --no-parallel-scavenge')
}

/** Left to itself, V8 lets old memory grow to four times what is in use before it sweeps. */
export function keepOldMemorySmall(): void {
  setFlagsFromString('--heap-growing-percent=100')
}

let collector: (() => void) | undefined

/** Left to itself, V8 lets over 100 MB of spent buffers pile up behind a long stream. */
export function collectGarbage(): void {
  if (!collector) setFlagsFromString('--expose-gc')
  collector ??= runInNewContext('gc') as () => void
  collector()
}
