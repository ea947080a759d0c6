import type { Ending } from '../agents/events.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, oneLine } from '../system/text.ts'

// A list of sessions shows these two without building a record.

export const shownTitle = (text: string, isNamed: boolean): string =>
  clip(oneLine(redact(clip(text, 4000))), isNamed ? 200 : 80)

export const shownEnding = (ending: Ending): Ending =>
  ending.message ? { ...ending, message: clip(redact(ending.message), 500) } : ending
