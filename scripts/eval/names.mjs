// What counts as a name, and which names an agent used from memory.

const extensions =
  'c|cc|cpp|cs|css|dart|ex|exs|go|h|hpp|html|java|js|json|jsonl|jsx|kt|lock|md|mdx|mjs|php|proto|py|rb|rs|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml'
const fileName = new RegExp(String.raw`(?<![\w.-])[\w-][\w.-]{0,100}\.(?:${extensions})(?![\w(])`, 'g')
const word = /[A-Za-z0-9_]+/g
const isIdentifier = (text) =>
  text.length >= 6 && /^[A-Za-z_]/.test(text) && /[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]/.test(text)
const isHash = (text) => /^[0-9a-f]{7,40}$/.test(text) && /\d/.test(text) && /[a-f]/.test(text)

/** File names without their folders, identifiers of two or more words, and the first seven digits of hashes. */
export function namesIn(text) {
  const names = new Set(text.match(fileName))
  for (const one of text.replace(fileName, ' ').match(word) ?? []) {
    if (isHash(one)) names.add(one.slice(0, 7))
    else if (isIdentifier(one)) names.add(one)
  }
  return names
}

/** A call's input, without the names of the tool's own parameters. */
export const inputOf = ({ input, command }) => command ?? (input ?? '').replace(/^\w+: /gm, '')

/** What a call runs, opens or seeks, without the text that it writes. */
export const addressOf = ({ command, files, subject }) => command ?? files?.join(' ') ?? subject ?? ''

/** All that an entry shows the agent, or that the agent wrote in it. */
export const textOf = (entry) =>
  entry.type === 'call' ? `${inputOf(entry)}\n${entry.output ?? ''}` : (entry.text ?? '')

/** The names in the next calls that the agent had seen before the cut, and that nothing showed it again first. */
export function namesFromMemory(before, after, calls, read) {
  const seen = namesIn(before.map(textOf).join('\n'))
  const shownAgain = new Set()
  const used = new Set()
  let left = calls
  for (const entry of after) {
    if (entry.type === 'reply') continue
    if (entry.type === 'call') {
      if (left-- === 0) break
      for (const name of namesIn(read(entry))) if (seen.has(name) && !shownAgain.has(name)) used.add(name)
    }
    for (const name of namesIn(entry.output ?? entry.text ?? '')) shownAgain.add(name)
  }
  return used
}
