import { count, oneLine } from '../system/text.ts'
import type { Checkpoint, Loss } from './records.ts'

export function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3))
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'KB', 'MB', 'GB'][power]}`
}

export const formatTime = (at: number): string => `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`

export const lossLabels: Record<Loss, string> = {
  work: 'last before work vanished',
  conversation: 'last before the transcript shrank',
}

export function formatCheckpoint({
  id,
  takenAt,
  reason,
  session,
  title,
  changedFiles,
  origin,
  pinned,
  lostNext,
}: Omit<Checkpoint, 'nativeId'>): string {
  const notes = [
    changedFiles > 0 && count(changedFiles, 'changed file'),
    origin && `from ${origin}`,
    pinned && 'pinned',
    lostNext && lossLabels[lostNext],
  ]
  const tail = notes.some(Boolean) ? ` (${notes.filter(Boolean).join(', ')})` : ''
  return `${id}  ${formatTime(takenAt)}  ${reason.padEnd(8)}  ${session.slice(0, 8)}  ${oneLine(`${title ?? 'Untitled'}${tail}`)}`
}
