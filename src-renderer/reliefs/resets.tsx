import { Play, TimerReset, Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Reset } from '../../src-main/relief/resets.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import { Unsaved } from '../handoff/sections.tsx'
import {
  type Action,
  ActionButton,
  call,
  clock,
  formatCount,
  Loaded,
  Row,
  Rows,
  Section,
  useLatest,
  useOffer,
} from '../kit/index.ts'
import { terminalAction } from '../team/terminal.tsx'
import { type SeenReviews, useReview, useSeen } from './approval.ts'
import { showBatch } from './batch.tsx'
import { headOf, titleOf } from './causes.ts'
import { setChoice, useChoice } from './choices.ts'
import { Details } from './details.tsx'
import { Member, useTogether } from './member.tsx'
import { ContinueAtOnce } from './options.tsx'
import { Decide, Sheet, Warnings } from './sheet.tsx'
import { handoverText } from './successor.tsx'

function resetsText(resets: Reset[]): string {
  const labels = [...new Set(resets.map(({ profileLabel }) => profileLabel))].join(' and ')
  const named = resets.filter(({ assumed }) => !assumed).map(({ resetAt }) => resetAt)
  return named.length > 0
    ? `The usage limit of ${labels} was reset at ${clock(Math.max(...named))}.`
    : `The usage limit of ${labels} named no time, and may have reset.`
}

/** The action that hands these reliefs back, and the decision that offers it. */
function useHandBack(label: string, ids: string[], seen: SeenReviews, key: string) {
  const choice = useChoice(key) ?? {}
  const action: Action = {
    label,
    icon: Undo2,
    shortcut: 'Mod+Enter',
    disabled: ids.length === 0 && 'Tick at least one.',
    async run() {
      const shown = await seen.covering(ids, choice)
      if (!shown) return
      showBatch('Handed back', await call('relief hand-back-all', { ids, continue: choice.continue, shown }))
      setChoice(key)
    },
  }
  const decide = (says: ReactNode): ReactNode => (
    <Decide says={says} action={action}>
      <ContinueAtOnce choice={choice} onChange={(next) => setChoice(key, next)} />
    </Decide>
  )
  return { choice, action, decide }
}

/** The review of handing one relief back, at any time. */
export function HandBackReview({ relief }: { relief: ReliefSummary }): ReactNode {
  const seen = useSeen('relief preview-hand-back')
  const { choice, action, decide } = useHandBack('Hand back', [relief.id], seen, `hand-back:${relief.id}`)
  const query = useReview(seen, relief.id, choice)
  const view = useLatest(query.data)
  useOffer(titleOf(relief), [action])
  const decision = view?.review && view.moves && (
    <>
      <Warnings warnings={view.review.warnings} />
      <Unsaved handoff={view.review.handoff} />
      {decide(<>Hand back returns this work to {handoverText(view.review, view.moves)}</>)}
    </>
  )
  return (
    <Sheet
      {...headOf(relief)}
      icon={Undo2}
      why={view ? `${view.profileLabel} has it now. ${view.review?.stop.plain}` : ''}
      decision={decision}
    >
      <div className="folds">
        <Loaded query={{ ...query, data: view }}>{(view) => <Details view={view} />}</Loaded>
      </div>
    </Sheet>
  )
}

/** What the person can do once a limit has reset. */
export function ResetsReview({ resets }: { resets: Reset[] }): ReactNode {
  const named = resets.map((reset) => ({ ...reset, title: reset.title ?? reset.instance }))
  const moved = named.filter(({ holder }) => holder).map(({ id, title }) => ({ id, title }))
  const waited = named.filter(({ holder }) => !holder)
  const stopped = waited.filter(({ running }) => !running).map(({ id }) => id)
  const together = useTogether('relief preview-hand-back', moved)
  const { ids, seen } = together
  const label = moved.length === 1 ? 'Hand back' : `Hand back ${ids.length === moved.length ? 'all' : ids.length}`
  const handBack = useHandBack(label, ids, seen, `hand-back:${moved.at(-1)?.id}`)
  const resume: Action | false = stopped.length > 0 && {
    label: `Continue ${formatCount(stopped.length, 'session')}`,
    icon: Play,
    run: async () => showBatch('Continued', await call('relief continue', { ids: stopped })),
  }
  const dismiss: Action = {
    label: 'Leave as they are',
    run: () => call('relief dismiss-resets', { ids: resets.map(({ id }) => id) }),
  }
  useOffer('The limit that has reset', [moved.length > 0 && handBack.action, resume, dismiss])
  const handsBack = (
    <>
      {together.warnings}
      {handBack.decide(`${label} returns the ticked work to the session that had it, with what happened since.`)}
    </>
  )
  const resumes = resume && (
    <Decide says="Continue resumes each closed session in a terminal, and tells it to go on." action={resume} />
  )

  return (
    <Sheet
      place={formatCount(resets.length, 'session')}
      actions={<ActionButton action={dismiss} />}
      title="The limit has reset"
      icon={TimerReset}
      why={resetsText(resets)}
      decision={moved.length > 0 ? handsBack : resumes}
    >
      {waited.length > 0 && (
        <Section title="Waited" actions={resume && moved.length > 0 && <ActionButton action={resume} />}>
          <Rows>
            {waited.map(({ id, session, title, running }) => (
              <Row key={id} title={title} detail={running ? 'Still open. Tell it in its terminal to go on.' : 'Closed'}>
                {running && session && <ActionButton action={terminalAction(session)} />}
              </Row>
            ))}
          </Rows>
        </Section>
      )}
      {moved.length > 0 && (
        <Section title="Handed over meanwhile">
          <div className="rows">
            {moved.map((member) => (
              <Member key={member.id} {...member} choice={handBack.choice} together={together} />
            ))}
          </div>
        </Section>
      )}
    </Sheet>
  )
}
