import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import { tryLock, withLock } from '../store/lock.ts'
import { decodeText } from '../system/encoding.ts'
import { Refusal } from '../system/errors.ts'
import { makePrivateFolder, unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { meter, readFile, type Watch } from '../system/streams.ts'
import { type Unpacked, unpackCapsule } from './format.ts'
import { isCompressed } from './frame.ts'
import { notACapsule } from './refusals.ts'
import { isSealed, type UnsealKeys, unsealCapsule } from './seal.ts'
import { unpackSwitchboard } from './switchboard/read.ts'

export interface Capsule extends Unpacked {
  format: 'baton' | 'switchboard'
  sealed: boolean
}

/** A private folder for as long as `work` runs. What a killed process left there goes when none is in use. */
async function withStaging<T>(machine: Machine, work: (folder: string) => Promise<T>): Promise<T> {
  const root = join(dataFolder(machine), 'imports', 'staging')
  makePrivateFolder(root)
  const release = tryLock(`${root}.lock`, 'exclusive')
  try {
    for (const name of release ? readdirSync(root) : []) rmSync(join(root, name), { recursive: true, force: true })
  } finally {
    release?.()
  }
  return withLock(`${root}.lock`, 'shared', async () => {
    const folder = mkdtempSync(join(root, 'capsule-'))
    try {
      return await work(folder)
    } finally {
      rmSync(folder, { recursive: true, force: true })
    }
  })
}

async function readHead(file: string): Promise<{ head: Buffer; size: number }> {
  const stats = unlessMissing(() => statSync(file))
  if (!stats) throw new Refusal('no-file', `There is no file ${file}.`)
  if (!stats.isFile()) throw new Refusal('not-a-capsule', `${file} is not a capsule: it is not a file.`)
  if (stats.size === 0) throw new Refusal('not-a-capsule', `${file} is empty, so it is not a capsule.`)
  await using handle = await open(file)
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(1024), 0, 1024, 0)
  return { head: buffer.subarray(0, bytesRead), size: stats.size }
}

/** Recognises a capsule by its content and checks all of it. Its files can be read while `work` runs. */
export async function withCapsule<T>(
  baton: Baton,
  file: string,
  { keys = {}, ...watch }: Watch & { keys?: UnsealKeys },
  work: (capsule: Capsule) => Promise<T>,
): Promise<T> {
  const { head, size } = await readHead(file)
  const sealed = isSealed(head)
  const isJson = /^\s*\{/.test(decodeText(head))
  if (!sealed && !isJson && !isCompressed(head)) throw notACapsule()
  const bytes = meter(watch, 'Checking the capsule', size)(readFile(file))
  return withStaging(baton.machine, async (folder) => {
    const unpacked = isJson
      ? await unpackSwitchboard(baton, bytes, folder, watch)
      : await unpackCapsule(sealed ? unsealCapsule(bytes, head, keys) : bytes, folder)
    return work({ ...unpacked, sealed, format: isJson ? 'switchboard' : 'baton' })
  })
}

/** The same for a capsule of Baton's that comes over a line. */
export function withCapsuleStream<T>(
  machine: Machine,
  bytes: AsyncIterable<Uint8Array>,
  work: (capsule: Unpacked) => Promise<T>,
): Promise<T> {
  return withStaging(machine, async (folder) => work(await unpackCapsule(bytes, folder)))
}
