/** Everything lies under this name in the store, so a later format can live beside it. */
export const formatFolder = 'baton-v1'

/** No object that Baton writes comes near this, so a larger one is not read into memory. */
export const largestObject = 32 << 20

export interface StoredObject {
  name: string
  /** Changes whenever the content does. */
  version: string
  /** When it was written, by the store's own clock, where the store has one. */
  storedAt?: number
}

/** Storage that the person already has. Names use `/`. Each failure is a `Refusal` that names its cause. */
export interface Transport {
  /**
   * Makes the store ready for its first use, and checks that it can be written. Nothing else may create its root.
   * `oneWinner`: of several devices that `create` one name, exactly one succeeds.
   */
  prepare(): Promise<{ oneWinner: boolean }>
  /** The objects directly in a folder. */
  list(folder: string): Promise<StoredObject[]>
  /** Undefined if it is not there, or is too large to be Baton's. */
  get(name: string): Promise<Uint8Array | undefined>
  put(name: string, bytes: Uint8Array): Promise<void>
  /** Writes it unless the name is taken. A repeated request may lose to itself, so read back after `false`. */
  create(name: string, bytes: Uint8Array): Promise<boolean>
  remove(name: string): Promise<void>
  /** A store may hold `put` and `remove` back, to send many at once. They have happened once this returns. */
  flush(): Promise<void>
  close(): void
}

export interface FolderTarget {
  kind: 'folder'
  path: string
}

/** It keeps what the AWS variables said when it was chosen, without the keys: a window or a hook may not have them. */
export interface S3Target {
  kind: 's3'
  bucket: string
  prefix: string
  region: string
  endpoint?: string
  profile?: string
}

export interface GitTarget {
  kind: 'git'
  /** As git takes it, without `git+`. */
  url: string
}

export type SyncTarget = FolderTarget | S3Target | GitTarget

export function nameOfTarget(target: SyncTarget): string {
  if (target.kind === 'git') return `git+${target.url}`
  return target.kind === 'folder' ? target.path : `s3://${target.bucket}/${target.prefix}`.replace(/\/$/, '')
}
