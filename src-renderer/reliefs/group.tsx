import { CheckCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import {
  type Action,
  ActionButton,
  Badge,
  Button,
  call,
  formatCount,
  Notice,
  navigate,
  Page,
  Pane,
  Section,
  useLatest,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { saveBeforeApproval, useSeen } from './approval.ts'
import { showBatch } from './batch.tsx'
import { causeSentence, causes, type Group } from './causes.ts'
import { choiceKey, currentChoice, dropOwnChoice, setChoice, useChoice, useLeftOut, useOwnChoice } from './choices.ts'
import { Member } from './member.tsx'
import { useFocusOnOpen } from './parts.tsx'
import type { SeenReviews } from './seen.ts'
import { ContinueAtOnce, NewSessionFields } from './successor.tsx'

interface MemberProps {
  relief: ReliefSummary
  choice: SuccessorChoice
  seen: SeenReviews
  included: boolean
  onInclude(included: boolean): void
}

function GroupMember({ relief: { id, title, predecessor }, choice: ofGroup, seen, ...rest }: MemberProps): ReactNode {
  const own = useOwnChoice(id)
  const choice = own ?? ofGroup
  const query = useQuery('relief show', { id, ...choice, remember: false })
  seen.note(id, choice, query.error ? undefined : query.data?.review?.shown)
  return (
    <Member title={title ?? predecessor} query={query} {...rest}>
      {own && (
        <>
          <Badge>As you chose for it</Badge>
          <Button variant="link" onClick={() => dropOwnChoice(id)}>
            Same as the rest
          </Button>
        </>
      )}
      <Button variant="link" onClick={() => navigate({ screen: 'reliefs', id })}>
        Review alone
      </Button>
    </Member>
  )
}

/** One review and one approval for requests with one cause. Each is still its own relief. */
export function GroupReview({ group: { id: key, members } }: { group: Group }): ReactNode {
  const first = members[0] as ReliefSummary
  const isLimit = first.cause === 'usage-limit'
  const choice = useChoice(key, isLimit ? first.id : undefined)
  const review = useLatest(
    useQuery('relief show', choice ? { id: first.id, ...choice, remember: false } : null).data?.review ?? undefined,
  )
  const seen = useSeen()
  const { isIncluded, include } = useLeftOut()
  const ids = members.map(({ id }) => id).filter(isIncluded)
  useFocusOnOpen()

  const approveAll: Action = {
    label: ids.length === members.length ? 'Approve all' : `Approve ${ids.length}`,
    icon: CheckCheck,
    shortcut: 'Mod+Enter',
    disabled: review ? ids.length === 0 && 'Tick at least one.' : 'Still loading.',
    async run() {
      const batches = []
      for (const [owner, some] of Map.groupBy(ids, (id) => choiceKey(id, key))) {
        const chosen = currentChoice(owner)
        for (const id of some) if (!(await saveBeforeApproval(seen, id, chosen))) return
        const shown = await seen.coveringAll(some, chosen)
        if (some.some((id) => !shown[id]))
          throw new Error('Not every review has loaded yet. Untick any that fails, and approve again.')
        batches.push({ ids: some, ...chosen, shown })
      }
      const results = []
      for (const batch of batches) results.push(...(await call('relief approve-all', batch)))
      showBatch('Approved', results)
    },
  }
  useOffer(formatCount(members.length, 'request'), [approveAll])
  const onChange = (next: SuccessorChoice): void => setChoice(key, next)

  return (
    <Pane
      title={`${formatCount(members.length, 'request')} together`}
      actions={<ActionButton variant="primary" action={approveAll} />}
    >
      <Page label="Review">
        {isLimit && <Notice icon={causes[first.cause].icon}>{causeSentence(first)}</Notice>}
        {choice && review && (
          <Section
            title="Successors"
            hint="A new session for each"
            actions={<ContinueAtOnce choice={choice} onChange={onChange} />}
          >
            <div className="inline wrap successor-options">
              <NewSessionFields several review={review} choice={choice} onChange={onChange} />
            </div>
          </Section>
        )}
        {choice && (
          <div className="rows">
            {members.map((relief) => (
              <GroupMember
                key={relief.id}
                relief={relief}
                choice={choice}
                seen={seen}
                included={isIncluded(relief.id)}
                onInclude={(included) => include(relief.id, included)}
              />
            ))}
          </div>
        )}
      </Page>
    </Pane>
  )
}
