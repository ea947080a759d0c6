import { readSync, writeSync } from 'node:fs'
import { codeOf } from '../system/errors.ts'

// Setting up `process.stdin` and `process.stdout` takes longer than checking an edit does.

/** An agent may hand over a pipe that does not block. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer()
    } catch (error) {
      if (codeOf(error) === 'EOF') return 0
      if (codeOf(error) !== 'EAGAIN') throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
    }
  }
}

export function readInput(): Buffer {
  const pieces: Buffer[] = []
  for (;;) {
    const piece = Buffer.allocUnsafe(1 << 16)
    const length = whenReady(() => readSync(0, piece))
    if (length === 0) return Buffer.concat(pieces)
    pieces.push(piece.subarray(0, length))
  }
}

export function writeOutput(text: string): void {
  const bytes = Buffer.from(text)
  for (let at = 0; at < bytes.length; ) at += whenReady(() => writeSync(1, bytes, at))
}
