import { agents } from '../agents/index.ts'
import type { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { type Device, dropDevice, ensureOwnCode, findDevice, listDevices, listOwnCodes, pair } from './devices.ts'
import type { Head } from './format.ts'
import { codeOfSecret, newSecret } from './keys.ts'
import { requireSyncState } from './tables/state.ts'
import { nameOfTarget, type SyncTarget } from './transport/transport.ts'
import { writeVariable } from './variable.ts'

export interface Container extends Device {
  /** The value of its `BATON_DEVICE`. Its secret is not kept here. */
  variable: string
  /** The store as the container will reach it, and what that takes. */
  target: string
  needs: string
  /** For the environment's set-up script. */
  install: string
  /** For the repository: each agent's hook that sends a session at the end of a turn. */
  files: { path: string; text: string }[]
}

/** A cloud container has no SSH key, but reaches a git host's repositories by https. */
function fromTheCloud(target: SyncTarget): SyncTarget {
  if (target.kind !== 'git') return target
  return { ...target, url: target.url.replace(/^ssh:\/\/git@([\w-]+(?:\.[\w-]+)*\.[a-z]+)\/(?!~\/)/i, 'https://$1/') }
}

const needs = {
  git: 'The container must be allowed to push there.',
  s3: 'Give the container AWS keys that reach only that prefix: the variable holds none.',
  folder: 'That folder must be mounted in the container.',
}

/** `address` is the same store as the container reaches it, if that differs. */
export async function createContainer(store: Store, name: string, address?: SyncTarget): Promise<Container> {
  const state = requireSyncState(store)
  const target = address ?? fromTheCloud(state.target)
  if (target.kind !== state.target.kind) {
    throw new UsageError(`${nameOfTarget(target)} is not another address of ${nameOfTarget(state.target)}.`)
  }
  const [secret, own] = [newSecret(), ensureOwnCode(store)]
  const code = codeOfSecret(secret)
  const peers = [own, ...listOwnCodes(store)]
  const variable = writeVariable({ store: { target, oneWinner: Boolean(state.oneWinner) }, secret, peers })
  store.write(() => addContainer(store, { code, name }, own))
  const hooks = await Promise.all(Object.values(agents).map((agent) => agent.hooks?.()))
  return {
    ...findDevice(store, code),
    ...{ variable, target: nameOfTarget(target), needs: needs[target.kind] },
    install: 'npm install -g BATON_URL',
    files: hooks.flatMap((one) => one?.inContainer ?? []),
  }
}

type Listed = NonNullable<Head['containers']>

function addContainer(store: Store, { code, name }: Listed[number], maker: string): void {
  pair(store, code, name, true)
  store.update('sync_devices', { maker }, { code })
}

/** Those that this device created, which its main head lists. */
export function listOwnContainers(store: Store): Listed {
  const own = ensureOwnCode(store)
  return listDevices(store).flatMap(({ code, name, maker }) => (maker === own ? { code, name } : []))
}

/** Follows the list of another device of the person's, so that a container is added and removed only once. */
export function learnContainers(store: Store, maker: string, listed: Listed): void {
  if (!listOwnCodes(store).includes(maker)) return
  const known = listDevices(store).filter((device) => device.maker === maker)
  for (const device of known) if (!listed.some(({ code }) => code === device.code)) dropDevice(store, device)
  for (const one of listed) if (!known.some(({ code }) => code === one.code)) addContainer(store, one, maker)
}
