import type { Session } from '../../src-main/catalog/session.ts'

/** Whether a session's process runs, also at a usage limit. */
export const isOpen = ({ liveness }: Session): boolean => liveness === 'busy' || liveness === 'idle'
