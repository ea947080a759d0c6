import { damaged, notACapsule, truncated } from './refusals.ts'

export const isCompressed = (head: Buffer): boolean => head.toString('hex', 0, 4) === '28b52ffd'

/** Node's encoder may end a stream with one of these. */
const emptyFrame = /^28b52ffd(.0..010000|.4..01000099e9d851)$/

/** One piece of a frame: how many bytes it has, and whether the walk needs to see them. */
type Step = { bytes: number; look?: boolean }

/** Walks a Zstandard frame by its headers (RFC 8878, section 3.1.1). */
function* stepsOfFrame(): Generator<Step, void, Buffer> {
  const head = yield { bytes: 5, look: true }
  if (!isCompressed(head)) throw notACapsule()
  const flags = head.readUInt8(4)
  const singleSegment = (flags >> 5) & 1
  const dictionary = [0, 1, 2, 4][flags & 3] as number
  const contentSize = [singleSegment, 2, 4, 8][flags >> 6] as number
  yield { bytes: 1 - singleSegment + dictionary + contentSize }
  for (let last = false; !last; ) {
    const header = (yield { bytes: 3, look: true }).readUIntLE(0, 3)
    const isRun = ((header >> 1) & 3) === 1
    last = (header & 1) === 1
    yield { bytes: isRun ? 1 : header >> 3 }
  }
  yield { bytes: flags & 4 }
}

/** Passes on exactly one whole frame. Node's decoder says nothing of one that stops early, or of what follows it. */
export async function* checkOneFrame(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const steps = stepsOfFrame()
  let step = steps.next().value
  let seen: Uint8Array[] = []
  let after = ''
  for await (const chunk of bytes) {
    let at = 0
    while (step && (at < chunk.length || step.bytes === 0)) {
      const part = chunk.subarray(at, at + step.bytes)
      at += part.length
      step.bytes -= part.length
      if (step.look) seen.push(part)
      if (step.bytes > 0) break
      step = steps.next(Buffer.concat(seen)).value
      seen = []
    }
    after += Buffer.from(chunk.subarray(at, at + 32)).toString('hex')
    if (after.length > 64) break
    if (at > 0) yield chunk.subarray(0, at)
  }
  if (step) throw truncated()
  if (after && !emptyFrame.test(after)) throw damaged('other data follows its end')
}
