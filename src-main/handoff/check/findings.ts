export interface Finding {
  code: string
  /** `refused` stops a commit; `flagged` does not. */
  level: 'refused' | 'flagged'
  /** The field that it concerns, such as `state[2].text`. */
  at: string
  /** The fault, and how to mend it. */
  message: string
  /** For the window, where the message is a validator's. */
  plain?: string
}

const names: Record<string, string> = {
  state: 'Statement',
  facts: 'Fact',
  constraints: 'Constraint',
  rejected: 'Rejection',
  verify: 'Verification step',
  ownPaths: 'Own dirty path',
  doNotStage: 'Path not to stage',
  drafts: 'Draft',
  omissions: 'Omission',
  next: 'The next action',
  alternative: 'The second candidate',
  stopWhen: 'When to stop',
}

/** A field as a person calls it: `state[2].text` is "Statement 3". */
export function fieldName(at: string): string {
  const [, field = '', index] = /^(\w+)(?:\[(\d+)\])?/.exec(at) ?? []
  return `${names[field] ?? `The ${field}`}${index ? ` ${Number(index) + 1}` : ''}`
}

export const refuse = (code: string, at: string, message: string): Finding => ({ code, level: 'refused', at, message })
export const flag = (code: string, at: string, message: string): Finding => ({ code, level: 'flagged', at, message })

export const findingLines = (findings: Finding[]): string[] =>
  findings.map(({ level, code, at, message }) => `${level} (${code}${at && `, at ${at}`}): ${message}`)
