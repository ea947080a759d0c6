import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/**
 * Caps V8's young generation. Parsed records are short-lived, and by default it grows to 128 MB with no gain in speed.
 * Call it again after starting a thread, which resets the cap.
 */
export function limitYoungMemory(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --no-parallel-scavenge')
}

/** Left to itself, V8 lets old memory grow to four times what is in use before it sweeps. */
export function limitOldMemory(): void {
  setFlagsFromString('--heap-growing-percent=15')
}

type Collector = (options: { type: string }) => void
let collector: Collector | undefined

/** Left to itself, V8 lets over 100 MB of spent buffers pile up behind a long stream. */
export function collectGarbage(type: 'major' | 'minor' = 'major'): void {
  if (!collector) setFlagsFromString('--expose-gc')
  collector ??= runInNewContext('gc') as Collector
  collector({ type })
}

/**
 * Starts each new thread with a young generation of this size. With the default, a thread that parses spends a third of
 * its time collecting.
 */
export function startThreadsWithYoungMemory(megabytes: number): void {
  setFlagsFromString(`--min-semi-space-size=${megabytes}`)
}
