import type { ReactNode } from 'react'
import type { CheckedStatement, Judgement, Proof, Verdict } from '../../src-main/handoff/check/evidence.ts'
import { Badge, Button, classes, Dialog, Loaded, openDialog, type Tone, useQuery, withCode } from '../kit/index.ts'
import type { Whose } from './whose.ts'

const tones: Record<Verdict, Tone> = { proven: 'good', stale: 'warn', contradicted: 'bad', unverified: 'neutral' }

const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

/** Open work that cites no evidence claims nothing, so it gets no verdict. */
export const isJudged = ({ evidence, status, verdict }: CheckedStatement): boolean =>
  evidence.length > 0 || !status || status === 'done' || verdict !== 'unverified'

export function VerdictBadge({ verdict, reason }: Pick<Judgement, 'verdict' | 'reason'>): ReactNode {
  return (
    <Badge tone={tones[verdict]} title={sentence(reason)}>
      {sentence(verdict)}
    </Badge>
  )
}

function nameOf(proof: Proof): string {
  if (proof.kind === 'commit') return `Commit ${proof.sha.slice(0, 7)}`
  return proof.kind === 'file' ? `${proof.path}${proof.line ? `:${proof.line}` : ''}` : 'Transcript'
}

interface ProofProps {
  whose: Whose
  statement: string
  judgement: Judgement
  proof: Proof
}

const scrollTo = (element: HTMLElement | null): void => element?.scrollIntoView({ block: 'nearest' })

function ProofDialog({ whose, statement, judgement, proof }: ProofProps): ReactNode {
  const query = useQuery('handoff proof', { ...whose, proof }, { live: false })
  return (
    <Dialog wide title={`Proof: ${nameOf(proof)}`} description={statement}>
      <div className="inline">
        <VerdictBadge {...judgement} />
        <span>{withCode(sentence(judgement.reason))}.</span>
      </div>
      <Loaded query={query}>
        {(passages) => (
          <div className={`passages mono of-${proof.kind}`}>
            {passages.map(({ label, text, cited }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: passages never move
              <div key={index} className={classes(cited && 'cited')} ref={cited ? scrollTo : undefined}>
                <span className="muted">{label}</span>
                <span>{text}</span>
              </div>
            ))}
          </div>
        )}
      </Loaded>
    </Dialog>
  )
}

/** Why a statement has its verdict, with a link to each source that can be opened. */
export function Evidence({ whose, statement }: { whose: Whose; statement: CheckedStatement }): ReactNode {
  return (
    <span className="evidence">
      <span>{withCode(sentence(statement.reason))}.</span>
      {statement.evidence.map((judgement) => {
        const { citation, proof, reason } = judgement
        if (!proof) {
          return (
            <span key={citation} title={sentence(reason)}>
              {citation}
            </span>
          )
        }
        const open = () =>
          openDialog(() => <ProofDialog whose={whose} statement={statement.text} judgement={judgement} proof={proof} />)
        return (
          <Button key={citation} variant="link" title={sentence(reason)} onClick={open}>
            {nameOf(proof)}
          </Button>
        )
      })}
    </span>
  )
}
