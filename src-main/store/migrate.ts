import type Database from 'better-sqlite3'
import { Refusal } from '../system/errors.ts'
import { team } from './migrations/001-team.ts'
import { handoffs } from './migrations/002-handoffs.ts'
import { checkpoints } from './migrations/003-checkpoints.ts'
import { imports } from './migrations/004-imports.ts'
import { sync } from './migrations/005-sync.ts'
import { current } from './migrations/006-current.ts'
import { launchSettings } from './migrations/007-launch-settings.ts'
import { journal } from './migrations/008-journal.ts'
import { shortPacket } from './migrations/009-short-packet.ts'
import { onlyCopies } from './migrations/010-only-copies.ts'
import { writtenSessions } from './migrations/011-written-sessions.ts'
import { syncConsent } from './migrations/012-sync-consent.ts'
import { heldChunks } from './migrations/013-held-chunks.ts'
import { holdings } from './migrations/014-holdings.ts'
import { carry } from './migrations/015-carry.ts'
import { orders } from './migrations/016-orders.ts'
import { arrivals } from './migrations/017-arrivals.ts'
import { containers } from './migrations/018-containers.ts'
import { movedNotice } from './migrations/019-moved-notice.ts'
import { switchToWal } from './wal.ts'

/** In order. A released one is never edited. */
const migrations: readonly (string | ((database: Database.Database) => void))[] = [
  team,
  handoffs,
  checkpoints,
  imports,
  sync,
  current,
  launchSettings,
  journal,
  shortPacket,
  onlyCopies,
  writtenSessions,
  syncConsent,
  heldChunks,
  holdings,
  carry,
  orders,
  arrivals,
  containers,
  movedNotice,
]

function versionOf(database: Database.Database): number {
  const version = database.pragma('user_version', { simple: true }) as number
  if (version <= migrations.length) return version
  throw new Refusal(
    'newer-database',
    `${database.name} comes from a newer release of Baton (format ${version}; this one reads up to ${migrations.length}). It was left untouched. Update Baton.`,
  )
}

export function migrate(database: Database.Database): void {
  if (versionOf(database) === migrations.length) return
  switchToWal(database)
  database
    .transaction(() => {
      // Read again under the lock: another process may have migrated meanwhile.
      for (const step of migrations.slice(versionOf(database))) {
        if (typeof step === 'string') database.exec(step)
        else step(database)
      }
      database.pragma(`user_version = ${migrations.length}`)
    })
    .immediate()
}
