import { pictureOnly } from '../agents/authorship.ts'
import type { Ending } from '../agents/events.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, oneLine } from '../system/text.ts'
import type { Digest } from './digest.ts'

// The title and ending, for session lists. They are separate from the brief so that the indexer need not load the shell
// parser.

export function titleOf(digest: Digest): string | null {
  const live = digest.instructions.filter(({ at, text }) => digest.isLive(at) && text !== pictureOnly)
  const text = digest.about.title ?? (live.find(({ kind }) => kind !== 'shell') ?? live[0])?.text
  return text ? clip(oneLine(redact(clip(text, 4000))), digest.about.title ? 200 : 80) : null
}

export function endingOf({ ending }: Digest): Ending {
  return ending.message ? { ...ending, message: clip(redact(ending.message), 500) } : ending
}
