import type { ResultOf } from '../../src-main/api/operations.ts'

export type Listed = ResultOf<'checkpoints'>[number]

export const reasonLabels: Record<Listed['reason'], string> = {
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

export const displayTitle = ({ title }: { title: string | null }): string => title ?? 'Untitled session'

export function dayHeading({ takenAt }: Listed): string {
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
