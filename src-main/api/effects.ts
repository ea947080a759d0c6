/** Operations that only look. They may bring Baton's own index and records up to date, but need not to give their answer. */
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

/** `inbox` notes what it showed, for a later `ack` that names no message, and can do without that. */
export const worksWithoutWriting = (name: string): boolean => onlyReads(name) || name === 'inbox'

/** Of the tools, only this one can change a file of the person's. The others keep all that was there before. */
export const mayOverwrite = (name: string): boolean => name === 'handoff export'
