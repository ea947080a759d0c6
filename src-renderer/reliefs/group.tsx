import { CheckCheck } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { type Action, Button, call, formatCount, navigate, useLatest, useOffer, useQuery } from '../kit/index.ts'
import { showBatch } from './batch.tsx'
import { causeSentence, causes, titleOf } from './causes.ts'
import { readOwnChoice, setChoice, useChoice, useOwnChoice } from './choices.ts'
import { Member, useTogether } from './member.tsx'
import { ContinueAtOnce, Options } from './options.tsx'
import { Decide, Sheet } from './sheet.tsx'
import { SuccessorPicker } from './successor.tsx'

/** What the person chose for one request alone outranks what they chose for its group. */
function GroupMember(props: ComponentProps<typeof Member>): ReactNode {
  const { id, choice } = props
  const own = useOwnChoice(id)
  return (
    <Member {...props} choice={own ?? choice}>
      {own && (
        <Button variant="link" title="You chose its successor by itself" onClick={() => setChoice(id)}>
          Same as the rest
        </Button>
      )}
      <Button variant="link" onClick={() => navigate({ screen: 'reliefs', id })}>
        Review alone
      </Button>
    </Member>
  )
}

/** One review and one approval for requests with one cause. Each is still its own relief. */
export function GroupReview({ reliefs }: { reliefs: ReliefSummary[] }): ReactNode {
  // The choice hangs on the oldest, so that it outlasts a new member and never reaches a later group.
  const oldest = reliefs.at(-1) as ReliefSummary
  const key = `group:${oldest.id}`
  const isLimit = oldest.cause === 'usage-limit'
  const choice = useChoice(key, isLimit ? oldest.id : undefined)
  const sample = useQuery('relief show', choice ? { id: oldest.id, ...choice, remember: false } : null)
  const review = useLatest(sample.data?.review ?? undefined)
  const members = reliefs.map((relief) => ({ id: relief.id, title: titleOf(relief) }))
  const together = useTogether('relief show', members)
  const { ids, seen } = together
  const fields = review &&
    choice && { review, choice, several: true, onChange: (next: SuccessorChoice) => setChoice(key, next) }

  const approve: Action = {
    label: ids.length === members.length ? 'Approve all' : `Approve ${ids.length}`,
    icon: CheckCheck,
    shortcut: 'Mod+Enter',
    disabled: review ? ids.length === 0 && 'Tick at least one.' : 'The review is still loading.',
    async run() {
      const shared = readOwnChoice(key) ?? choice ?? {}
      const batches = []
      for (const [chosen, some] of Map.groupBy(ids, (id) => readOwnChoice(id) ?? shared)) {
        const shown = await seen.covering(some, chosen)
        if (!shown) return
        batches.push({ ids: some, ...chosen, shown })
      }
      const results = []
      for (const batch of batches) results.push(...(await call('relief approve-all', batch)))
      setChoice(key)
      showBatch('Approved', results)
    },
  }
  const title = `${formatCount(members.length, 'session')} to hand over`
  useOffer(title, [approve])

  return (
    <Sheet
      place={[...new Set(reliefs.map(({ project }) => project))].join(', ')}
      title={title}
      icon={causes[oldest.cause].icon}
      why={
        reliefs.every(({ plainWhy }) => plainWhy === oldest.plainWhy)
          ? causeSentence(oldest)
          : `${causes[oldest.cause].label}.`
      }
      decision={
        <>
          {sample.error && <Button onClick={() => setChoice(key)}>Start from Baton’s suggestion</Button>}
          {together.warnings}
          <Decide
            action={approve}
            says={`${approve.label} hands each ticked session to a new one of its own, as its row says.`}
          >
            {fields && <ContinueAtOnce {...fields} />}
          </Decide>
        </>
      }
    >
      {fields && (
        <div className="stack close">
          <SuccessorPicker from={oldest.profile} {...fields} />
          <Options {...fields} />
        </div>
      )}
      {choice && (
        <div className="rows">
          {members.map((member) => (
            <GroupMember key={member.id} {...member} choice={choice} together={together} />
          ))}
        </div>
      )}
    </Sheet>
  )
}
