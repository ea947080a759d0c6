import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Tone } from '../kit/index.ts'

/** A row of the inbox, with what shows beside the list when it is selected. */
export interface InboxEntry {
  /** That of a relief, or else `KIND:ID`. Once one of those is gone, the inbox selects its first entry. */
  id: string
  /** Entries with one heading must be neighbours. */
  heading: string
  icon: LucideIcon
  title: string
  detail: string
  at?: number
  badge?: { label: string; tone: Tone }
  /** Its icon is not coloured, and the inbox does not open on it. */
  quiet?: boolean
  content: ReactNode
}
