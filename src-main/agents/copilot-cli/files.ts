import { basename, dirname } from 'node:path'
import { filesUnder, type SessionFile, type SessionFiles } from '../files.ts'
import { readTodos } from './todos.ts'

export const files: SessionFiles = {
  async list({ file }) {
    const transcript: SessionFile = { role: 'transcript', path: basename(file), file }
    if (basename(file) !== 'events.jsonl') return [transcript]
    // The database also holds workflows, which must not go on by themselves somewhere else.
    const todos = readTodos(file)
    const lines = todos?.map((todo) => Buffer.from(`${JSON.stringify(todo)}\n`))
    return [
      transcript,
      ...filesUnder('side', dirname(file)).filter(({ path }) =>
        /^(workspace\.yaml|plan\.md|(checkpoints|files|research)\/.+)$/.test(path),
      ),
      ...(lines ? [{ role: 'task' as const, path: 'todos.jsonl', read: () => lines }] : []),
    ]
  },
}
