import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { CatalogDatabase } from '../catalog/tables/database.ts'
import { makeHome } from '../testing/home.ts'
import { Store } from './store.ts'

const owners = {
  'store/settings.ts': ['settings'],
  'chunks/holds.ts': ['held_chunks'],
  'catalog/kept.ts': ['kept_sessions'],
  'journal/entries.ts': ['journal'],
  'catalog/tables/transcripts.ts': ['transcripts'],
  'catalog/tables/readings.ts': ['readings'],
  'catalog/tables/pages.ts': ['pages', 'pages_without_words', 'words'],
  'catalog/tables/unreadable.ts': ['unreadable'],
  'team/projects.ts': ['projects'],
  'team/sessions.ts': ['sessions', 'aliases', 'first_launch'],
  'team/members.ts': ['members'],
  'team/instances.ts': ['instances'],
  'team/claims.ts': ['claims'],
  'team/notes.ts': ['notes'],
  'team/messages.ts': ['messages'],
  'team/history.ts': ['history'],
  'team/reliefs.ts': ['reliefs'],
  'handoff/revisions.ts': ['handoffs', 'handoff_decisions'],
  'checkpoints/records.ts': ['checkpoints'],
  'checkpoints/due.ts': ['checkpoint_looks'],
  'checkpoints/retention.ts': ['checkpoint_tidying'],
  'checkpoints/work/pending.ts': ['pending_work'],
  'checkpoints/work/received.ts': ['received_work'],
  'sidebar/received.ts': ['sidebar_waiting'],
  'sync/devices.ts': ['sync_devices'],
  'sync/projects.ts': ['sync_checkouts'],
  'sync/tables/own-outboxes.ts': ['sync_keys'],
  'sync/tables/shared.ts': ['sync_shared'],
  'sync/tables/state.ts': ['sync_state'],
  'sync/tables/changed.ts': ['sync_changed'],
  'sync/tables/sent.ts': ['sync_sent'],
  'sync/tables/uploads.ts': ['sync_objects'],
  'sync/tables/heads.ts': ['sync_heads'],
  'sync/tables/outboxes.ts': ['sync_outboxes'],
  'sync/tables/offers.ts': ['sync_offers'],
  'sync/tables/wants.ts': ['sync_wants'],
  'sync/tables/stalls.ts': ['sync_stalls'],
  'sync/tables/turns.ts': ['sync_takes'],
}
const tables = Object.values(owners).flat()

// Agents' databases are their own, schemas name every table, and `verify` checks rules that span several.
const exempt = /^(agents|testing|store\/migrations)\/|\.test\.ts$|^catalog\/tables\/database\.ts$|^relief\/verify\.ts$/
const root = join(import.meta.dirname, '..')
const sources = globSync('**/*.ts', { cwd: root })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => !exempt.test(file))
  .map((file) => ({ file, text: readFileSync(join(root, file), 'utf8') }))

const findTables = (text, pattern) =>
  [...text.matchAll(pattern)].map(([, name]) => name).filter((name) => tables.includes(name))

test('every table has an owner', () => {
  const home = makeHome()
  const databases = [new Store(home.machine), new CatalogDatabase(home.machine)]
  onTestFinished(() => {
    for (const database of databases) database.close()
    home.remove()
  })
  const sql = "SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT GLOB 'sqlite_*'"
  const names = databases.flatMap((database) => database.all(sql).map(({ name }) => name))
  expect(names.sort()).toEqual(tables.toSorted())
})

test('only its owner writes a table', () => {
  const writes = /(?:INTO |UPDATE (?:OR \w+ )?|DELETE FROM |\.(?:insert|update)\(\s*')(\w+)/g
  const written = sources.flatMap(({ file, text }) => findTables(text, writes).map((table) => `${file} ${table}`))
  const owned = Object.entries(owners).flatMap(([file, own]) => own.map((table) => `${file} ${table}`))
  // A migration writes first_launch, once.
  expect(new Set(written)).toEqual(new Set(owned.filter((pair) => !pair.endsWith('first_launch'))))
})

test('only owners hold queries, and an insert names its columns', () => {
  const querying = sources.filter(({ text }) => findTables(text, /(?:FROM|JOIN) (\w+)/g).length > 0)
  expect(querying.map(({ file }) => file).sort()).toEqual(Object.keys(owners).sort())
  expect(sources.filter(({ text }) => /INTO \w+\s+(?:VALUES|SELECT)/.test(text)).map(({ file }) => file)).toEqual([])
})
