export interface Secret {
  /** What it looks like, such as "GitHub token". */
  kind: string
  offset: number
  length: number
}

/** No pattern looks further than this from where it starts, so a stream can be scanned in overlapping pieces. */
export const secretReach = 20_000

/** Keys that their own prefix gives away. Every repeat is bounded, which keeps a scan linear. */
const keys: Record<string, RegExp> = {
  'Anthropic key': /sk-ant-[\w-]{20,300}/,
  'OpenAI key': /sk-(?:proj|svcacct|admin)-[\w-]{20,300}/,
  'API key': /(?:sk-(?:or-v1-)?|gsk_|xai-|pplx-)[A-Za-z0-9]{32,200}/,
  'GitHub token': /gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255}/,
  'GitLab token': /glpat-[\w-]{20,255}/,
  'AWS key': /A[KS]IA[0-9A-Z]{16}(?![0-9A-Za-z])/,
  'Google key': /AIza[\w-]{35}|ya29\.[\w-]{30,2000}|GOCSPX-[\w-]{28}/,
  'Slack token': /(?:xox[abeprs]|xapp)-\d[\w-]{10,250}|hooks\.slack\.com\/services\/T\w{6,20}\/B\w{6,20}\/\w{20,40}/,
  'Stripe key': /[sr]k_(?:live|test)_[A-Za-z0-9]{20,250}|whsec_[A-Za-z0-9]{30,100}/,
  'npm token': /npm_[A-Za-z0-9]{36}/,
  'PyPI token': /pypi-AgE[\w-]{50,1000}/,
  'Hugging Face token': /hf_[A-Za-z0-9]{34,40}/,
  'SendGrid key': /SG\.[\w-]{22}\.[\w-]{43}/,
  'Shopify token': /shp(?:at|ca|pa|ss)_[0-9a-f]{32}/,
  'Linear key': /lin_api_[A-Za-z0-9]{32,128}/,
  'age key': /AGE-SECRET-KEY-(?:PQ-)?1[0-9A-Z]{58}/,
  'Baton device key': /BATON-SECRET-KEY-1[0-9A-Z]{58}/,
  'JSON web token': /eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,1000}/,
}

/** Every key above matches one of these, which rule out a text several times faster than the keys themselves can. */
const keyHints = [
  /[_-](?<=(?:gh[pousr]|gsk|npm|hf|_pat|k_live|k_test|whsec|n_api|shp..)_|(?:(?<![aeiou])sk|xai|pplx|glpat|xox.|xapp|pypi|SPX|KEY)-)[\w-]{11}/,
  /A[KS]IA[0-9A-Z]{16}/,
  /AIza/,
  /\.eyJ/,
  /SG\.[\w-]/,
  /ya29\./,
  /slack\.com\/services\//,
]

interface Rule {
  hints?: RegExp[]
  /** The secret is the first group, else the whole match. */
  pattern: RegExp
  /** The kind of secret, or undefined if on a closer look it is none. */
  judge(secret: string, match: RegExpExecArray): string | undefined
}

const before = ({ input, index }: RegExpExecArray, length: number): string =>
  input.slice(Math.max(0, index - length), index)

/** In JSON text a line starts after the `n` of `\n`, and in coloured output after the `m` of its escape. */
const startsWord = (match: RegExpExecArray): boolean => /(?:^|[^A-Za-z0-9]|\\[nrt]|\[[\d;]*m)$/.test(before(match, 12))

/** Stands for a secret without being one: a variable, a template, a mask or an instruction to fill it in. */
const placeholder =
  /^(?:\$[{(A-Za-z_]|[<{[(]|%\w+%$)|^(?:your|my[-_]|the[-_])|^(?:pass(?:word)?|secret|token|changeme|string|undefined)$|redacted|placeholder|x{5}|\*{3}|\.{3}|…/i

const code = /^[A-Za-z_$][\w$]*(?:(?:\??\.[A-Za-z_$][\w$]*)+!?$|(?:\??\.[\w$]+)*[([<])/
const path = /^(?:~|\.{0,2})\/[a-z.][\w.-]*\/|^\w+:\/\//

function isAssignedSecret(value: string, match: RegExpExecArray): boolean {
  const { input, index } = match
  const lead = match[0].slice(0, -value.length)
  const name = (/[\w-]*$/.exec(before(match, 40))?.[0] ?? '') + /^[\w-]*/.exec(lead)?.[0]
  const quoted = /["'`]$/.test(lead)
  if (placeholder.test(value) || path.test(value) || (!quoted && code.test(value))) return false
  // A packet's own token, and cursors that page through a list, guard nothing.
  if (input.startsWith(' sha256=', index + match[0].length + (lead.includes('\\') ? 2 : 1))) return false
  if (/(?:page|next|continuation|cancell?ation)[_-]?token$/i.test(name)) return false
  if (/^[A-Z_]+=["'\\]*$/.test(lead)) return !/^\d{1,9}$|^[A-Z]+(?:_[A-Z]+)+$/.test(value)
  const mixed = /\d/.test(value) && /[A-Za-z]/.test(value)
  return /^pass/i.test(lead) ? mixed : value.length >= 12 && mixed && /\d\D*\d/.test(value)
}

const base64Lines = String.raw`(?:(?:\s|\\{1,4}[nr]){1,20}[A-Za-z0-9+/=]{16,100}){0,150}`

const rules: Rule[] = [
  {
    hints: keyHints,
    pattern: new RegExp(
      Object.values(keys)
        .map(({ source }) => source)
        .join('|'),
      'g',
    ),
    judge: (key, match) =>
      startsWord(match) ? Object.keys(keys).find((kind) => keys[kind]?.exec(key)?.index === 0) : undefined,
  },
  {
    // To its last line or, where it was cut short, as far as it goes.
    pattern: new RegExp(
      `-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!-)){0,200}?[A-Za-z0-9+/]{30}` +
        `(?:[^-]{0,16000}-----END [A-Z ]{0,40}-----|[A-Za-z0-9+/=]{0,100}${base64Lines})`,
      'g',
    ),
    judge: () => 'private key',
  },
  {
    pattern: /:\/\/[^\s:/@"'\\[]{0,100}:([^\s/"'\\]{1,200})@(?=[\w[])/g,
    judge: (password) => (placeholder.test(password) ? undefined : 'password in a URL'),
  },
  {
    pattern: /(?:Bearer|bearer|Authorization: (?:Basic|[Tt]oken)) ([\w.~+/-]{15,8000}[\w=]={0,2})/g,
    judge: (value) =>
      /\d|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]/.test(value.slice(0, 60)) && !placeholder.test(value)
        ? 'authorization header'
        : undefined,
  },
  {
    pattern:
      /(?:pass(?:word|wd|phrase)|secret(?:[_-]?key(?:_base)?)?|token|(?:api|access|private|account|auth|encryption|signing|master)[_-]?key)(?:\\{0,3}["'])?(?: {0,8}(?::=|=>|[:=]) {0,8}|(?<=--[\w-]{1,40}) )(?:\\{0,3}["'`])?([^\s"'`\\,;&=][^\s"'`\\,;&]{4,2000}[^\s"'`\\,;&.)}\]])/gi,
    judge: (value, match) => (isAssignedSecret(value, match) ? 'assigned secret' : undefined),
  },
]

/** The likely secrets in plain or JSON-escaped text, in order and never overlapping. */
export function secretsIn(text: string): Secret[] {
  const found: Secret[] = []
  for (const { hints, pattern, judge } of rules) {
    if (hints && !hints.some((hint) => hint.test(text))) continue
    pattern.lastIndex = 0
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const secret = match[1] ?? match[0]
      const kind = judge(secret, match)
      if (kind) found.push({ kind, offset: match.index + match[0].lastIndexOf(secret), length: secret.length })
    }
  }
  const apart: Secret[] = []
  for (const secret of found.sort((a, b) => a.offset - b.offset)) {
    const last = apart.at(-1)
    if (!last || secret.offset >= last.offset + last.length) apart.push(secret)
    else last.length = Math.max(last.length, secret.offset + secret.length - last.offset)
  }
  return apart
}

/** Replaces each likely secret with `[redacted]`, and leaves everything else as it is. */
export function redact(text: string): string {
  let redacted = ''
  let position = 0
  for (const { offset, length } of secretsIn(text)) {
    redacted += `${text.slice(position, offset)}[redacted]`
    position = offset + length
  }
  return position === 0 ? text : redacted + text.slice(position)
}
