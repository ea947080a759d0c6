import { createContext, type ReactNode, use } from 'react'
import type { Finding } from '../../src-main/handoff/check/findings.ts'
import { withCode } from '../kit/index.ts'

export const Findings = createContext<Finding[]>([])

/** The part of the form that holds a finding's field: `state[2].text` is in `state[2]`. */
const partOf = ({ at }: Finding): string =>
  /^(next|alternative)\.(approach|check)|^(state|facts|rejected)\[\d+\]|^\w+/.exec(at)?.[0] ?? ''

/** A statement shows these as its verdict. */
const verdicts = ['stale', 'contradicted', 'no-evidence']

/** What the check found in one part of the form, to stand beside it. */
export function FindingsOf({ part }: { part: string }): ReactNode {
  const isStatement = /^(state|facts)\[/.test(part)
  const own = use(Findings).filter((one) => partOf(one) === part && !(isStatement && verdicts.includes(one.code)))
  return own.map(({ level, message, plain }) => (
    <small
      key={message}
      className={level === 'refused' ? 'bad' : 'warn'}
      role={level === 'refused' ? 'alert' : 'status'}
    >
      {withCode(plain ?? message)}
    </small>
  ))
}
