import type { ReactNode } from 'react'

/** The core writes commands between backticks. Shows those as code, and leaves anything but a string as it is. */
export function withCode(text: ReactNode): ReactNode {
  if (typeof text !== 'string' || !text.includes('`')) return text
  // biome-ignore lint/suspicious/noArrayIndexKey: parts of a text never move
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))
}
