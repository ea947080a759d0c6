import { basename, dirname } from 'node:path'
import { listSessionFiles, type SessionFile, type SessionFiles } from '../files.ts'

/** Text that the agent wrote for itself: its plan, its compaction summaries and its notes. */
export const isNote = (path: string): boolean => /^(plan\.md|(checkpoints|files|research)\/.+)$/.test(path)

export const files: SessionFiles = {
  async list({ file }) {
    const beside = basename(file) === 'events.jsonl' ? listSessionFiles('side', dirname(file)) : []
    return [
      { role: 'transcript', path: basename(file), file },
      ...beside.filter(({ path }) => path === 'workspace.yaml' || isNote(path)),
      ...beside.flatMap((one): SessionFile[] => (one.path === 'session.db' ? [{ ...one, role: 'task' }] : [])),
    ]
  },
}
