import type { z } from 'zod'

function subjectOf({ path }: z.core.$ZodIssue): string {
  const field = path.findLast((key) => typeof key === 'string') ?? 'value'
  return `The ${field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`
}

/** What a validator found, as a sentence for a person who never sees the field's name. */
export function describeIssue(issue: z.core.$ZodIssue, subject = subjectOf(issue)): string {
  // A message that Baton wrote itself is a sentence already.
  if (issue.message.endsWith('.')) return issue.message
  if (issue.code === 'unrecognized_keys') return `There is no field "${issue.keys.join('" or "')}".`
  if (issue.code === 'invalid_type' && 'input' in issue) {
    return issue.input === undefined ? `${subject} is missing.` : `${subject} must be of the type ${issue.expected}.`
  }
  if (issue.code === 'invalid_value' && typeof issue.input === 'string') {
    const choices = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(issue.values.map(String))
    return `${subject} cannot be "${issue.input}". Choose ${choices}.`
  }
  if (issue.code === 'too_small') {
    if (issue.origin === 'number') return `${subject} is too small.`
    return `${subject} is ${issue.minimum === 1 ? 'empty' : 'too short'}.`
  }
  if (issue.code !== 'too_big') return `${subject} is not valid.`
  const most = issue.maximum.toLocaleString('en')
  if (issue.origin === 'number') return `${subject} can be at most ${most}.`
  return `${subject} can have at most ${most} ${issue.origin === 'string' ? 'characters' : 'entries'}.`
}
