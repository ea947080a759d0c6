import type { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { boardOperations } from './board.ts'
import { capsuleOperations } from './capsule.ts'
import { checkpointOperations } from './checkpoints.ts'
import { containerOperations } from './containers.ts'
import type { Call, Operations } from './define-operation.ts'
import { frontOperations } from './front.ts'
import { handoffOperations } from './handoff.ts'
import { hostOperations } from './hosts.ts'
import { keepingOperations } from './keeping.ts'
import { maintenanceOperations, verifyOperations } from './maintenance.ts'
import { messageOperations } from './messages.ts'
import { orderOperations } from './orders.ts'
import { passOperations } from './pass.ts'
import { type Performed, performFrom } from './perform.ts'
import { presetOperations } from './presets.ts'
import { profileOperations } from './profiles.ts'
import { reliefOperations } from './relief.ts'
import { sessionOperations } from './sessions.ts'
import { settingsOperations } from './settings.ts'
import { setupOperations } from './setup.ts'
import { sidebarOperations } from './sidebar.ts'
import { syncOperations } from './sync.ts'
import { teamOperations } from './team.ts'

const table = {
  ...passOperations,
  ...sessionOperations,
  ...teamOperations,
  ...boardOperations,
  ...frontOperations,
  ...messageOperations,
  ...handoffOperations,
  ...reliefOperations,
  ...orderOperations,
  ...checkpointOperations,
  ...keepingOperations,
  ...capsuleOperations,
  ...hostOperations,
  ...sidebarOperations,
  ...syncOperations,
  ...containerOperations,
  ...profileOperations,
  ...presetOperations,
  ...setupOperations,
  ...settingsOperations,
  ...verifyOperations,
  ...maintenanceOperations,
}

export type OperationName = keyof typeof table
export type InputOf<Name extends OperationName> = z.input<(typeof table)[Name]['input']>
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<(typeof table)[Name]['run']>>

export const operations: Operations = new Map(Object.entries(table))

export function perform(baton: Baton, name: string, input: unknown, call: Call): Promise<Performed> {
  return performFrom(operations, baton, name, input, call)
}
