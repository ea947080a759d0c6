import { isRandom } from './random.ts'
import { isPlaceholder, type Secret, type SecretRule, secretAt, textBefore } from './rule.ts'

interface Value {
  text: string
  offset: number
  isQuoted: boolean
}

const longestValue = 2000

/** Inside JSON text a quote has backslashes before it, and the closing one has as many. */
function quotedAt(input: string, offset: number, opening: string): Value | undefined {
  const start = offset + opening.length
  const line = input.slice(start, start + longestValue)
  let end = line.indexOf(opening)
  while (end > 0 && line[end - 1] === '\\' && line[end - 2] !== '\\') end = line.indexOf(opening, end + 1)
  const text = line.slice(0, Math.max(0, end))
  // In `ask("Password: ", x)` the quote ends a string and starts none.
  return end > 0 && !/^[\s,;:)\]}+.]|\n|\\n/.test(text) ? { text, offset: start, isQuoted: true } : undefined
}

/** It ends before another assignment or command that follows with no space between. */
const bareWord = /[^\s"'`\\,;)\]}](?:(?![;&,][A-Za-z_]{1,40}=|&&|<\/)[^\s"'`\\]){0,2000}/y

/** The quoted string or the word that starts here. `stop` also ends a word, as `&` does in a URL. */
function valueAt(input: string, offset: number, stop?: string): Value | undefined {
  const [opening = ''] = /^\\{0,3}["'`]/.exec(input.slice(offset, offset + 4)) ?? []
  const quoted = opening && quotedAt(input, offset, opening)
  if (quoted) return quoted
  const start = offset + opening.length
  bareWord.lastIndex = start
  const [word = ''] = bareWord.exec(input) ?? []
  const [own = ''] = stop ? word.split(stop, 1) : [word]
  const text = own.slice(0, own.length - (/[.,;)}\]]{1,8}$/.exec(own.slice(-8))?.[0].length ?? 0))
  return text ? { text, offset: start, isQuoted: false } : undefined
}

const setting =
  /^(?:true|false|yes|none|null|nil|empty|unset|auto|default|(?:dis|en)abled?|required|optional|include|omit|same-origin|bearer|basic|header|cookie|number|boolean|unknown|secretstr|text|test|dummy|fake|example)$/i
const path =
  /^(?:~|\.{0,2})\/[a-z.][\w.-]*\/|^(?:~|\.{1,2})\/|^\/(?:Users|[a-z]+)(?:\/|$)|^[A-Za-z]:(?:[\\/]|$)|^\w+:\/\/|^[\w./-]+\.(?:pem|key|crt|pub|p12|p8|json|txt|ya?ml|env|[jt]sx?|go|py|md)(?::\d+)*$/
const code =
  /^[&*!]?[A-Za-z_$]+\d{0,3}(?:(?:(?:\??\.|::|->)[A-Za-z_$]+\d{0,3})+!?$|(?:(?:\??\.|::|->)[\w$]+)*[([<](?![A-Za-z]+\d+[A-Za-z]))|^[([{<]\W*[A-Za-z_]*\W*$/
const technicalTerm =
  /^(?:argon2\w{0,2}|pbkdf2|[bs]crypt|sha-?\d|md5|aes-?\d|base\d\d|utf-?\d|oauth2|[ex]d?25519|secp256|[rhe]s256|(?:big)?u?int\d|2fa|\d+-?(?:bits?|bytes?|chars?|characters?)$)/i
const constantName = /^[A-Z]+\d*(?:_[A-Z]+\d*)+$/
const secretWord = /pass(?:word|wd|phrase|wort)|secret|token|key\b|credential|contraseña|senha|mot de passe/i

/**
 * What a name suggests about its value: any text is a secret, only a generated-looking one is, or it may be no secret
 * at all.
 */
type Expected = 'password' | 'generated' | 'maybe'

function expectedOf(name: string): Expected | undefined {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[-. ]/g, '_')
  if (/(?:page|next|continuation|cancell?ation|design|sync)_?token$|(?:pub|public|cache|idempotency)_?key$/.test(words))
    return undefined
  if (/(?:^|_)(?:pass|pwd?)$/.test(words))
    return /^PASS$|^(?:OLD)?PWD$/.test(name) ||
      /(?:first|second|last|all|did|must|should|render|proxy)_pass$/.test(words)
      ? undefined
      : 'password'
  if (/[a-z](?:pass|pw)$/.test(words))
    return /(?:ssh|store|key|db|bind|root)(?:pass|pw)$/.test(words) ? 'password' : undefined
  if (!/(?:token|key|auth|credentials?|sig|signature)$/.test(words)) return 'password'
  if (/(?:api|access|private|account|auth|encryption|signing|master|secret|license|subscription)_?key$/.test(words))
    return 'generated'
  if (/(?:api|access|auth|refresh|bearer|bot|session)_?token$|^_auth$/.test(words)) return 'generated'
  if (/^[A-Z\d_]*TOKEN$/.test(name)) return 'generated'
  return /token$|^(?:key|sig|auth)$|_auth$|credentials?$|^x_amz_signature$/.test(words) || /^[A-Z\d_]+_KEY$/.test(name)
    ? 'maybe'
    : undefined
}

/** Digits among letters, as no name has them: `a1b2c3`, but not `spacing-16-mobile` or `Ed25519PrivateKey`. */
const looksGenerated = (text: string): boolean =>
  text.length >= 12 && (/\d[A-Za-z]+\d|[a-z]\d{6}|^\d{3,}[a-z]{3}/i.test(text) || isRandom(text))

function isNoSecret({ text }: Value): boolean {
  return text.length < 4 || isPlaceholder(text) || setting.test(text) || path.test(text) || constantName.test(text)
}

/** `isSetting`: a variable, a flag or a line of a config file, where a bare word is a value and not prose or code. */
function isSecretValue(value: Value, expected: Expected, isSetting: boolean): boolean {
  const { text, isQuoted } = value
  if (text.length >= longestValue) return true
  if (isNoSecret(value) || (!isQuoted && code.test(text) && !(isSetting && /^[A-Z].*\d/.test(text)))) return false
  if (expected === 'maybe') return !/\s/.test(text) && looksGenerated(text)
  if (expected === 'generated' && /^\d{1,9}$/.test(text)) return false
  if (technicalTerm.test(text) && (text.includes('(') || !looksGenerated(text))) return false
  if (isSetting) return true
  // A label or a message, such as "Password is required".
  if (isQuoted) return /\d/.test(text) || (!secretWord.test(text) && (expected === 'password' || text.length >= 12))
  if (expected === 'generated') return looksGenerated(text)
  return text.length >= 6 && /[A-Za-z]/.test(text) && /\d|\w[!@#$%^&*]+\w/.test(text)
}

/** A stream is scanned with a character for each byte, so a word outside ASCII has two spellings. */
const spellings = (word: string): string => `${word}|${Buffer.from(word).toString('latin1')}`

const quote = String.raw`\\{0,3}["']`
const assignmentTo = (names: string): RegExp =>
  new RegExp(
    `(${names})(?:_base|_?\\d|_(?:prod|production|dev|staging|test|live))?(?:` +
      // `name = `, `"name": `, `env["NAME"] = ` and `name: string = `
      String.raw`(?:${quote}\]?|\*\*)?(?:(?:: ?&?| )[Ss]tr(?:ing)?(?= ?=))?[ \t]{0,30}(?::=|=>|=(?!=)|:(?!:)|${spellings('：')})(?:\*\*)?[ \t]{0,30}|` +
      // `--name value`, `the password is …`, `setenv("NAME", "…")`, `<name>…` and `key="name" value="…"`
      `(?<=--[\\w-]{1,40}) | is:? |${quote}, ?(?=${quote})|(?<=<[\\w:]{1,40})>|${quote} value=|(?<=[A-Z]{3})(?:\\n|\\\\{1,2}n) {0,30}value: )`,
    'gi',
  )

/** The part of a name before the word that drew attention to it. */
const nameStart = /(?<=((?:(?:api|access|secret|private) )?(?:(?<!\\)[\w-]){0,60}))/iy

function judgeAssignment(match: RegExpExecArray): Secret | undefined {
  const { input, index, 0: lead, 1: word = '' } = match
  nameStart.lastIndex = index
  const start = nameStart.exec(input)?.[1] ?? ''
  const name = start + word
  const isInQuery = /[?&]/.test(input.charAt(index - 1))
  if (/^(?:key|sig)$/i.test(name) && !isInQuery) return undefined
  const expected = expectedOf(name.replace(/^-+/, ''))
  if (!expected) return undefined
  const previous = textBefore(match, start.length + 40)
    .slice(0, -start.length || undefined)
    .replace(/\\{1,2}[nrt]/g, '\n')
  const stop = /[?&]$/.test(previous) ? '&' : /\S;$/.test(previous) ? ';' : undefined
  const value = valueAt(input, index + lead.length, stop)
  if (!value) return undefined
  const after = input.slice(value.offset + value.text.length, value.offset + value.text.length + 12)
  // A packet's own token guards nothing.
  if (/^\\*" sha256=/.test(after)) return undefined
  // Two strings in a list are a name and its value only where the name is a variable's.
  const isVariable = /^[A-Z][A-Z\d_]*$/.test(name)
  if (/, ?$/.test(lead) && !(isVariable && /\(\\*["']$/.test(previous))) return undefined
  // "Tests pass: …" is prose, and `ok ? 'pass' : 'fail'` assigns nothing.
  if ((/^pass$/i.test(name) && /[A-Za-z.] $|^$/.test(previous)) || /\? \\*["']$/.test(previous)) return undefined
  // In JSON text, a string's start and end are a line's too.
  const endsLine = /^(?:\r?\n|\\{1,2}[rn]|\\?"[,}\]]|"$|$)/.test(after)
  const isConfigLine = /(?:^"?|\n|":\\?") *(?:- |[\w.]+\.)?$/.test(previous) && endsLine && !/ = $/.test(lead)
  const isSetting =
    (isVariable && (/[^ ]=$/.test(lead) || value.isQuoted || endsLine) && !lead.includes(' is')) ||
    (!value.isQuoted &&
      (stop !== undefined ||
        (lead.endsWith('>') && !lead.endsWith('=>')) ||
        (name.startsWith('--') && lead.endsWith('=')))) ||
    (expected === 'password' &&
      isConfigLine &&
      !value.isQuoted &&
      !secretWord.test(value.text) &&
      !lead.includes(' is'))
  if (lead.includes(' is') && !/\d/.test(value.text)) return undefined
  if (!isSecretValue(value, expected, isSetting)) return undefined
  return { kind: 'assigned secret', offset: value.offset, length: value.text.length }
}

/** The rest of one command's arguments, with its quotes and continued lines as they are in plain or JSON text. */
const args = String.raw`(?: (?:[^\n|;&\\]|\\\n|\\{1,7}"|\\{3}n|\\{6}n){0,300}?)?`
const gap = String.raw`(?:\s|\\{1,2}[nrt]){1,10}`

/** Commands, each with its flag for a password, without the first hyphen. */
const passwordFlags = {
  curl: String.raw`(?:u ?|U |-(?:proxy-)?user[ =])(?:${quote})?[^\s:"'\\]{0,100}:`,
  'mysql\\w{0,8}|mariadb(?:-dump)?|7za?': 'p',
  '(?:docker|podman|az|oc|helm registry) login|mongo(?:sh|dump|restore|export|import)?': 'p ',
  '(?:redis|valkey)-cli': '(?:a|-pass) ',
  'sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub': 'P ?',
  'ldap(?:search|add|modify|delete|whoami)': 'w ',
  smbclient: String.raw`U [^\s%]{1,100}%`,
  openssl: 'k ',
  'gh secret set': '(?:b|-body) ',
}

/** Flags are rare, so it finds one and then looks back for the command. Looking for every command is ten times slower. */
const flagLeads = [
  ...Object.entries(passwordFlags).map(([command, flag]) => `${flag}(?<=(?:${command})${args} -${flag})`),
  '(?<=sshpass -)p ?',
  String.raw`(?<=htpasswd -)\w{0,4}b\w{0,4}(?: \S{1,200}){1,2} (?=\S+(?: *(?:$|\\n|"[,}])| [|>&]))`,
  '(?:passin|passout|pass|password) pass:|(?:src|dest)?(?:store|key)pass ',
]

/** What else comes before a password on a command line, in SQL, or in a `.netrc`. */
const otherLeads = [
  String.raw`ENV \w{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) (?!=)`,
  String.raw`(?:auth ?= ?|BasicAuth)\(${quote}[^\s"']{1,100}${quote}, ?(?=${quote})`,
  String.raw`(?:configure|config) set (?:-\S{1,20} )?[\w./:@-]{0,100}(?:secret_access_key|[Tt]oken|password|secret|api[_-]?[Kk]ey) `,
  String.raw`(?:IDENTIFIED(?: WITH \w{1,40})? BY|identified by|PASSWORD|with password) (?=')`,
  String.raw`echo (?=[^\n|]{1,200}\| ?(?:sudo -S|[^\n|]{1,100}--password-stdin))`,
  String.raw`login \S{1,100}${gap}password (?<=machine \S{1,100}${gap}login \S{1,100}${gap}password )`,
]

function judgeArgument(match: RegExpExecArray): Secret | undefined {
  const { input, index, 0: lead } = match
  const end = index + lead.length
  // In `-u "name:pass word"` the quote opened before the name.
  const [, opening] = /(\\{0,3}["'])[^\s"']*:$/.exec(lead) ?? []
  const rest =
    opening &&
    input
      .slice(end, end + longestValue)
      .split(opening)[0]
      ?.split('\n')[0]
  const value = rest ? { text: rest, offset: end, isQuoted: true } : valueAt(input, end)
  if (!value || isNoSecret(value) || (!value.isQuoted && value.text.startsWith('-'))) return undefined
  return { kind: 'password in a command', offset: value.offset, length: value.text.length }
}

/** "Log in with password …", "set the password to …", "the password for root is …". */
function judgeSentence(match: RegExpExecArray): Secret | undefined {
  const value = valueAt(match.input, match.index + match[0].length)
  if (!value || !/^(?=.*[A-Za-z])(?=.*\d)[\w!@#$%^&*+-]{8,100}$/.test(value.text)) return undefined
  if (!isSecretValue(value, 'password', false)) return undefined
  return { kind: 'password in a sentence', offset: value.offset, length: value.text.length }
}

/** Secrets that the text before them gives away. */
export const valueRules: SecretRule[] = [
  { pattern: assignmentTo('pass(?:w(?:or)?d|wort|phrase|code)?|secret|token|key'), judge: judgeAssignment },
  { pattern: assignmentTo('pwd?|auth|credentials?|sig(?:nature)?|senha'), judge: judgeAssignment },
  {
    hints: ['ñ', '密'].map((letter) => new RegExp(spellings(letter))),
    pattern: assignmentTo(['contraseña', '密码'].map(spellings).join('|')),
    judge: judgeAssignment,
  },
  { pattern: new RegExp(` -(?:${flagLeads.join('|')})`, 'gm'), judge: judgeArgument },
  { pattern: new RegExp(otherLeads.join('|'), 'g'), judge: judgeArgument },
  {
    pattern: /password (?:(?:for|of|on) (?:[\w@.'-]{1,40} ){1,4}?(?:is:?|to) |to |was |is now )?/g,
    judge: judgeSentence,
  },
  {
    // A webhook's address is its key, and so is that of a hosted node.
    pattern:
      /:\/\/(?:hooks?\.[\w.-]{1,80}\/|[\w.-]{1,80}\/(?:[\w-]{1,40}\/){0,3}?(?:web)?hooks?\w{0,3}\/|[\w.-]{1,80}\.(?:alchemy\.com|infura\.io)\/)(?:[\w@-]{1,80}\/){0,5}([\w-]{20,200})(?![\w.-])/g,
    judge: (match) => (looksGenerated(match[1] ?? '') ? secretAt(match, 'token in a URL') : undefined),
  },
  {
    pattern: /:\/\/[^\s:/@"'\\[]{0,100}:(?!\d{1,5}[?#])([^\s/"'\\]{1,200})@(?=[\w[])/g,
    judge: (match) => (isPlaceholder(match[1] ?? '') ? undefined : secretAt(match, 'password in a URL')),
  },
  {
    pattern: new RegExp(
      String.raw`(?:(?:[Aa]uthorization|AUTHORIZATION)(?:${quote})?\]?(?:,| ?[:=]) ?(?:${quote})?(?:[A-Za-z-]{3,12} )?|[Bb]earer )([\w.~+/:|-]{7,8000}[\w=]={0,2})`,
      'g',
    ),
    judge(match) {
      const value = match[1] ?? ''
      const isBasic = /basic $/i.test(match[0].slice(0, -value.length)) && /[a-z\d][A-Z]|=$/.test(value)
      const isToken = looksGenerated(value.slice(0, 200)) || (value.length >= 12 && /[A-Za-z]\d{3}/.test(value))
      return (isBasic || isToken) && !isPlaceholder(value) ? secretAt(match, 'authorization header') : undefined
    },
  },
  {
    pattern:
      /[Cc]ookie: (?:[\w.-]{1,60}=[^\s;"'\\]{0,200}; ){0,20}?[\w.-]{0,40}(?:sess|SESS|sid|SID|auth)\w{0,20}=([^\s;"'\\]{12,4000})/g,
    judge: (match) => (isPlaceholder(match[1] ?? '') ? undefined : secretAt(match, 'session cookie')),
  },
]
