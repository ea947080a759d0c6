export interface Finding {
  code: string
  /** `refused` stops a commit; `flagged` does not. */
  level: 'refused' | 'flagged'
  /** The field that it concerns, such as `state[2].text`. */
  at: string
  /** What is wrong, and how to mend it. */
  message: string
}

export const refuse = (code: string, at: string, message: string): Finding => ({ code, level: 'refused', at, message })
export const flag = (code: string, at: string, message: string): Finding => ({ code, level: 'flagged', at, message })

export const findingLines = (findings: Finding[]): string[] =>
  findings.map(({ level, code, at, message }) => `${level} (${code}${at && `, at ${at}`}): ${message}`)
