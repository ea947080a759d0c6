import { listUnder } from '../../system/text.ts'
import type { Omission, Work } from '../manifest.ts'

const reasons: Record<Omission['why'], string> = {
  secret: 'looks like a secret',
  large: 'too large',
  'too-many': 'too many files',
  repository: 'a repository of its own',
  ignored: 'ignored by git',
  unreadable: 'could not be read',
  outside: 'outside the project',
  gone: 'the folder is gone',
  agent: "an agent's own folder",
  generated: 'installed or generated files',
  hidden: 'git is set not to show them',
  'held-back': 'held back when its commit arrived, and unchanged since',
  'not-its-own': 'not known to be the work of this session',
  lfs: 'in Git LFS, which has not been pushed',
}

export interface LeftOut {
  path: string
  why: string
}

export function omittedFrom(work: Pick<Work, 'omitted' | 'siblings'> | null): LeftOut[] {
  const inSiblings = (work?.siblings ?? []).flatMap(({ root, omitted }) =>
    omitted.map((omission) => ({ ...omission, path: `${root}/${omission.path}` })),
  )
  return [...(work?.omitted ?? []), ...inSiblings].map(({ path, why, note }) => ({ path, why: note ?? reasons[why] }))
}

export const describeLeftOut = (heading: string, paths: LeftOut[], most?: number): string[] =>
  listUnder(
    heading,
    paths.map(({ path, why }) => `${path} (${why})`),
    most,
  )
