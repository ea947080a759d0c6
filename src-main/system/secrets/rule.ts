export interface Secret {
  /** What it looks like, such as "GitHub token". */
  kind: string
  offset: number
  length: number
}

/** One way to find secrets. Each repeat in a pattern is bounded or cannot fail, which keeps a scan linear. */
export interface SecretRule {
  /** One of these matches wherever the pattern does, and rules out a text faster. */
  hints?: RegExp[]
  /** Where the next match can start at the earliest, for a pattern that is slow to find that out by itself. */
  skip?(text: string, from: number): number
  pattern: RegExp
  /** The secret at this match, or undefined if on a closer look there is none. */
  judge(match: RegExpExecArray): Secret | undefined
}

export const textBefore = ({ input, index }: RegExpExecArray, length: number): string =>
  input.slice(Math.max(0, index - length), index)

/** The match's first group, or else all of it. */
export function secretAt(match: RegExpExecArray, kind: string): Secret {
  const secret = match[1] ?? match[0]
  return { kind, offset: match.index + match[0].lastIndexOf(secret), length: secret.length }
}

/** Stands for a secret without being one: a variable, a template, a mask or an instruction to fill it in. */
export const isPlaceholder = (value: string): boolean =>
  /^(?:\$[{(]|\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*|\d|env:\w+)(?![\w!@#%^&*])|[#%]?\{[{\w.]*(?:\}|$)|\{\{|<[^>]*>$|<[a-z-]+$|%\w+%$|%[sv]$)/.test(
    value,
  ) ||
  /^(?:your|my[-_]|the[-_])\D*$|^(?:pass(?:word)?|pwd?|secret|token|changeme|string|undefined)$|redacted|placeholder|^(?:\w+[-_])?x{3,}$|x{5}|\*{3}|\.{3}|…/i.test(
    value,
  )
