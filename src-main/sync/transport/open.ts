import type { Machine } from '../../system/machine.ts'
import type { SyncTarget, Transport } from './transport.ts'

export async function openTransport(machine: Machine, target: SyncTarget, signal?: AbortSignal): Promise<Transport> {
  if (target.kind === 'folder') return new (await import('./folder.ts')).FolderTransport(target, signal)
  if (target.kind === 'git') return new (await import('./git.ts')).GitTransport(machine, target, signal)
  const credentials = await (await import('./aws.ts')).readCredentials(machine, target)
  return new (await import('./s3.ts')).S3Transport(target, credentials, machine.env, signal)
}
