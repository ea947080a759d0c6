// The core writes its messages once, for the command line. The window has buttons where that has commands.

const command = /`baton [^`]*`/
/** A sentence. What stands between backticks is passed over, since it may hold a full stop. */
const sentence = /(?:`[^`\n]*`|[^`.!?\n]|[.!?`](?!\s|$))*(?:[.!?`]|(?=\n)|$)\s*/g

/** The message without its sentences that name a command. One that says nothing else stays as it is. */
export function withoutCommands(message: string): string {
  if (!command.test(message)) return message
  const worded = message.replace(
    /\b([Rr])un `baton setup`/g,
    (_, r) => `${r === 'R' ? 'Set' : 'set'} Baton up in Settings → Agents`,
  )
  return (
    worded.replace(sentence, (one) => (command.test(one) ? (one.match(/\n\s*$/)?.[0] ?? '') : one)).trim() || worded
  )
}

/** The fields of a result that hold Baton's own advice. Any other may be the person's or an agent's text. */
const adviceFields = new Set(
  'blocked failure faults message notes plain refusal stalled unenforced unsent warning warnings what'.split(' '),
)

const reword = (value: unknown): unknown => (typeof value === 'string' ? withoutCommands(value) : value)

/** An operation's result as the window gets it. */
export function jsonForWindow(operation: string, result: unknown): string {
  const json = JSON.stringify(result ?? null)
  if (!json.includes('`baton ')) return json
  // What a standing order did is told in Baton's own words.
  const isAdvice = (key: string): boolean => adviceFields.has(key) || (key === 'text' && operation.startsWith('orders'))
  return JSON.stringify(result, (key, value) =>
    isAdvice(key) ? (Array.isArray(value) ? value.map(reword) : reword(value)) : value,
  )
}
