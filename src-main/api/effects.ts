/** Operations that only read. They may refresh Baton's own index on the way, but can answer without writing. */
const reading = new Set([
  'sessions',
  'brief',
  'search',
  'show',
  'status',
  'whoami',
  'history',
  'note list',
  'handoff draft',
  'handoff check',
  'handoff show',
  'relief list',
  'relief show',
  'packet',
  'checkpoints',
  'checkpoints show',
  'profiles',
])

export const onlyReads = (name: string): boolean => reading.has(name)

/** `inbox` records what it showed, for a later `ack` with no ids. In a read-only sandbox it skips that. */
export const worksWithoutWriting = (name: string): boolean => onlyReads(name) || name === 'inbox'

/** The only tool that can overwrite one of the person's files. The others only add. */
export const mayOverwrite = (name: string): boolean => name === 'handoff export'
