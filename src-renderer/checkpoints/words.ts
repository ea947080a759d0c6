import type { ResultOf } from '../../src-main/api/operations.ts'

export type Listed = ResultOf<'checkpoints'>[number]

export const reasons: Record<Listed['reason'], string> = {
  manual: 'Asked for',
  idle: 'Went idle',
  stop: 'Turn ended',
  compact: 'Before compaction',
  end: 'Session ended',
  periodic: 'During a turn',
  killed: 'Session was killed',
  relief: 'At a relief',
  export: 'Exported',
}

export const titleOf = ({ title }: { title: string | null }): string => title ?? 'Untitled session'

export function dayOf({ takenAt }: Listed): string {
  const day = new Date(takenAt)
  const yesterday = new Date()
  yesterday.setDate(yesterday.getDate() - 1)
  if (day.toDateString() === new Date().toDateString()) return 'Today'
  return day.toDateString() === yesterday.toDateString()
    ? 'Yesterday'
    : day.toLocaleDateString(undefined, { dateStyle: 'full' })
}

export const clockOf = ({ takenAt }: Listed): string =>
  new Date(takenAt).toLocaleTimeString(undefined, { timeStyle: 'short' })
