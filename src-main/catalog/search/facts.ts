import { briefPath } from '../../record/paths.ts'
import type { Summary } from '../session.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import { removeFacts, writeFacts } from '../tables/search.ts'
import { spaced } from './words.ts'

/** What a transcript is found by besides its words. */
export interface Facts {
  title: string
  folder: string
  branch: string
  files: string[]
}

/** The home folder is in nearly every path, and would match every session. */
const withoutHome = (folder: string): string =>
  folder.replace(/^(?:[A-Z]:)?[\\/](?:(?:home|Users)[\\/][^\\/]+|root\b)/i, '~')

export function factsOf({ title, cwd, branch }: Summary['session'], touched: string[]): Facts {
  const files = touched.map((file) => withoutHome(briefPath(cwd, file)))
  return { title: title ?? '', folder: withoutHome(cwd), branch: branch ?? '', files }
}

/** Call it for many transcripts in a row: any other write between two would make SQLite flush a segment. */
export function indexFacts(
  database: CatalogDatabase,
  { key, summary, touched }: { key: number; summary: string | null; touched: string },
): void {
  if (summary === null) {
    removeFacts(database, key)
    return
  }
  const { title, folder, branch, files } = factsOf(JSON.parse(summary).session, JSON.parse(touched))
  writeFacts(database, key, spaced(title), spaced([folder, branch, ...files].join('\n')))
}
