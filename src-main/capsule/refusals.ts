import { limits } from '../checkpoints/manifest.ts'
import { Refusal } from '../system/errors.ts'

export const notACapsule = (): Refusal =>
  new Refusal('not-a-capsule', 'This file is not a capsule. Baton opens its own .baton files and Switchboard capsules.')

export const damaged = (why: string, cause?: unknown): Refusal =>
  new Refusal('damaged-capsule', `The capsule is damaged or was altered: ${why}.`, { cause })

export const truncated = (): Refusal =>
  new Refusal(
    'truncated-capsule',
    'The capsule is truncated or damaged: it ends too early. Copy it again, or let the copy finish.',
  )

export const pastLimit = (what: string): Refusal =>
  new Refusal('too-large', `The capsule is past the limit of ${what}. Nothing was changed.`)

export function refuseOverLimits(files: number, bytes: number): void {
  if (files > limits.files) throw pastLimit('50,000 files')
  if (bytes > limits.bytes) throw pastLimit('8 GB unpacked')
}
