import { getHeapStatistics } from 'node:v8'

/** Whether this process can take that much more memory. Running out of it inside V8 ends the process, uncaught. */
export function hasMemoryFor(bytes: number): boolean {
  if (getHeapStatistics().total_available_size < bytes) return false
  if (process.memoryUsage.rss() + bytes > (process.constrainedMemory() || Number.POSITIVE_INFINITY)) return false
  try {
    // No call tells what `ulimit` leaves. Pages that are never touched cost nothing, and shrinking gives them back at once.
    new ArrayBuffer(bytes, { maxByteLength: bytes }).resize(0)
    return true
  } catch (error) {
    if (error instanceof RangeError) return false
    throw error
  }
}
