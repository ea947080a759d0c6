import { type Secret, type SecretRule, textBefore } from './rule.ts'

const lengthOf = (parts: string[]): number => parts.reduce((sum, part) => sum + part.length, 0)

/**
 * Whether letters of both cases are mixed as a generator mixes them. An identifier's words are long and rich in
 * vowels, and digits seldom break them: by this score it gets about 6, and a random token about 2.
 */
export function isRandom(text: string): boolean {
  const words = text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []
  if (words.length < 6 || !/[a-z]/.test(text) || !/[A-Z]/.test(text)) return false
  const letters = lengthOf(words)
  const vowels = text.match(/[aeiou]/gi)?.length ?? 0
  const breaks = text.match(/[A-Za-z]\d+(?=[A-Za-z])/g)?.length ?? 0
  return letters / words.length + (5 * vowels) / letters - (10 * breaks) / text.length < 3.9
}

/** How ids and hashes start, with the words that name one. */
const idPrefix =
  /^(?:(?:srv|mcp)?toolu|msg|req|call|ses|prt|resp|rs|fc|ctc|chatcmpl|cse|cus|pi|sub|price|prod|evt|acct|dpl|prj|team|user|org|run|job|task|thread|session|file|trace|span|build|cache|tmp|test|pk|id|commit|hash|blob|sha\d+|md5|[A-Z]{1,6}(?=_[kl][\w-]D))[_-]|^(?:age1|Qm|baf[ky]|k51|12D3Koo|0x|AAAA[BCE]\d[NV])/
const idName =
  /(?:(?:\b|_)(?:id|ID|h1|sum|ref|rev|cid)|[a-z]I[dD]|sha\d*|SHA\d*|[Hh]ash|[Dd]igest|[Cc]hecksum|[Cc]ommit|integrity|[Ee][Tt]ag|[Ff]ingerprint|[Cc]ursor|[Pp]ub(?:lic)?[ _]?[Kk]ey|PUBLIC_KEY|(?:[Pp]age|[Nn]ext|ontinuation)_?[Tt]oken|base64,)(?:[\s"'`\\:=]|W\/){0,6}$/

/** In base64 a slash falls anywhere. In a path, it stands between words. */
function isPath(token: string): boolean {
  const names = token.split('/')
  if (names.length === 1) return false
  const words = names.filter((name) => /^[A-Z.]?[a-z]{3}[a-z._-]*$/.test(name))
  return (
    token.includes('.') ||
    (/[_-]/.test(token) && !token.includes('+')) ||
    lengthOf(words) >= Math.max(6, token.length / 20)
  )
}

function isRandomToken(token: string): boolean {
  if (isPath(token) || /\.[a-z][a-z\d]{0,4}$/.test(token) || idPrefix.test(token)) return false
  const [, prefix = '', body = ''] = /^((?:[a-z][a-z\d]{0,11}[_.-]){0,3})(.*)$/.exec(token) ?? []
  const longest = body.split(/[_.-]/).reduce((best, part) => (part.length > best.length ? part : best))
  if (longest.length < 12 || body.length < (prefix ? 20 : 24)) return false
  // Hex alone is a hash. A vendor puts a short prefix before it.
  if (/^(?:[\da-f-]+|[\dA-F-]+)$/.test(body))
    return longest.length >= 32 && /^(?:[a-z]{2,6}_(?:[a-z\d]{1,6}_)?|(?:key|sk|pat|api|tok)-)$/.test(prefix)
  if (/[a-z]/.test(longest) && /[A-Z]/.test(longest))
    return isRandom(body) && isRandom(longest.length < 20 ? body : longest)
  // Letters of one case: shorter ones are ids, such as a ULID.
  return /^[\dA-Za-z]+$/.test(body) && body.length >= 32 && (body.match(/\d+/g) ?? []).length >= 4
}

const shortest = 24
const tokenCharacter = /[\w+/.-]/
const isTokenCode = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(tokenCharacter.test(String.fromCharCode(code))),
)

/** Looks back from where a token would end, so that most characters are never read. The pattern would read each many times. */
function skipToToken(text: string, from: number): number {
  for (let start = from, known = from; start + shortest <= text.length; ) {
    let at = start + shortest - 1
    for (let code = text.charCodeAt(at); code < 128 && isTokenCode[code]; code = text.charCodeAt(--at)) {
      if (at === known) return start
    }
    known = start + shortest
    start = at + 1
  }
  return text.length
}

/** A long random token that is no hash, id, path or identifier. It needs no knowledge of its vendor. */
export const randomTokenRule: SecretRule = {
  skip: skipToToken,
  pattern: new RegExp(`${tokenCharacter.source}{${shortest},}={0,2}`, 'g'),
  judge(match): Secret | undefined {
    // The letter of an escape such as `\n` is no part of what follows it.
    const skipped = textBefore(match, 1) === '\\' ? 1 : (/^[.-]*/.exec(match[0])?.[0].length ?? 0)
    // Nearly all that a transcript has of this length is ids, so they are ruled out first.
    if (!skipped && (/^[\da-f-]+$/.test(match[0]) || idPrefix.test(match[0]))) return undefined
    const token = match[0].slice(skipped).replace(/(?<!\.)\.{1,3}$/, '')
    // Its start shows what a token is, however long it goes on.
    if (!isRandomToken(token.slice(0, 400).replace(/^\+|=+$/g, ''))) return undefined
    const before = textBefore(match, 30)
    const end = match.index + match[0].length
    if (/^\\*" sha256=/.test(match.input.slice(end, end + 12)) || idName.test(before) || /[%#]$/.test(before))
      return undefined
    return { kind: 'random token', offset: match.index + skipped, length: token.length }
  },
}
