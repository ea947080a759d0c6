import { basename, dirname, join } from 'node:path'
import { filesUnder, type SessionFiles } from '../files.ts'

export const files: SessionFiles = {
  list: async ({ id, file }) => [
    { role: 'transcript', path: basename(file), file },
    ...filesUnder('subagent', join(dirname(file), id)),
  ],
}
