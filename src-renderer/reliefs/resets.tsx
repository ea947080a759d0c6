import { Play, Undo2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Reset } from '../../src-main/relief/resets.ts'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import {
  type Action,
  ActionButton,
  call,
  clock,
  formatCount,
  Notice,
  Page,
  Pane,
  Row,
  Rows,
  Section,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { terminalAction } from '../team/terminal.tsx'
import { showBatch } from './batch.tsx'
import { currentChoice, setChoice, useChoice, useLeftOut } from './choices.ts'
import { Member } from './member.tsx'
import { useFocusOnOpen } from './parts.tsx'
import { SeenReviews } from './seen.ts'
import { ContinueAtOnce } from './successor.tsx'

export const resetsId = 'resets'

function resetsText(resets: Reset[]): string {
  const labels = [...new Set(resets.map(({ profileLabel }) => profileLabel))].join(' and ')
  const named = resets.filter(({ assumed }) => !assumed).map(({ resetAt }) => resetAt)
  return named.length > 0
    ? `The usage limit of ${labels} has reset. That was at ${clock(Math.max(...named))}.`
    : `The usage limit of ${labels} named no time, and may have reset.`
}

export function resetsCounts(resets: Reset[]): string {
  const moved = resets.filter(({ holder }) => holder).length
  return [moved > 0 && `${moved} moved`, resets.length > moved && `${resets.length - moved} waited`]
    .filter(Boolean)
    .join(', ')
}

interface MemberProps {
  id: string
  title: string
  choice: SuccessorChoice
  seen: SeenReviews
  included: boolean
  onInclude(included: boolean): void
}

function HandBackMember({ id, title, choice, seen, ...rest }: MemberProps): ReactNode {
  const query = useQuery('relief preview-hand-back', { id, continue: choice.continue })
  seen.note(id, choice, query.error ? undefined : query.data?.review?.shown)
  return <Member title={title} query={query} {...rest} />
}

/** The reviews of handing these reliefs back, and the action that approves them. */
function useHandBack(key: string, moved: { id: string; title: string }[]): { action: Action; section: ReactNode } {
  const choice = useChoice(key, undefined)
  const [seen] = useState(
    () => new SeenReviews(async (id) => (await call('relief preview-hand-back', { id })).review?.shown),
  )
  const { isIncluded, include } = useLeftOut()
  const ids = moved.map(({ id }) => id).filter(isIncluded)
  const action: Action = {
    label: moved.length === 1 ? 'Hand back' : ids.length === moved.length ? 'Hand back all' : `Hand back ${ids.length}`,
    icon: Undo2,
    shortcut: 'Mod+Enter',
    disabled: choice ? ids.length === 0 && 'Tick at least one.' : 'Still loading.',
    async run() {
      const chosen = currentChoice(key)
      const shown = await seen.coveringAll(ids, chosen)
      if (ids.some((id) => !shown[id]))
        throw new Error('Not every review has loaded yet. Untick any that fails, and try again.')
      showBatch('Handed back', await call('relief hand-back-all', { ids, continue: chosen.continue, shown }))
    },
  }
  const section = choice && moved.length > 0 && (
    <Section
      title="Hand back"
      hint="The original gets a packet of what happened since"
      actions={<ContinueAtOnce choice={choice} onChange={(next) => setChoice(key, next)} />}
    >
      <div className="rows">
        {moved.map(({ id, title }) => (
          <HandBackMember
            key={id}
            id={id}
            title={title}
            choice={choice}
            seen={seen}
            included={isIncluded(id)}
            onInclude={(included) => include(id, included)}
          />
        ))}
      </div>
    </Section>
  )
  return { action, section }
}

/** The review of handing one relief back, at any time. */
export function HandBackReview({ id, title }: { id: string; title: string }): ReactNode {
  const { action, section } = useHandBack(`hand-back:${id}`, [{ id, title }])
  useFocusOnOpen()
  useOffer(title, [action])
  return (
    <Pane title={title} actions={<ActionButton variant="primary" action={action} />}>
      <Page label="Review">{section}</Page>
    </Pane>
  )
}

/** What the person can do once a limit has reset. */
export function ResetsReview({ resets }: { resets: Reset[] }): ReactNode {
  const moved = resets
    .filter(({ holder }) => holder)
    .map(({ id, title, instance }) => ({ id, title: title ?? instance }))
  const waited = resets.filter(({ holder }) => !holder)
  const stopped = waited.filter(({ running }) => !running).map(({ id }) => id)
  const handBack = useHandBack(resetsId, moved)
  const resume: Action | false = stopped.length > 0 && {
    label: `Continue ${formatCount(stopped.length, 'session')}`,
    icon: Play,
    run: async () => showBatch('Continued', await call('relief continue', { ids: stopped })),
  }
  const dismiss: Action = {
    label: 'Leave as they are',
    run: () => call('relief dismiss-resets', { ids: resets.map(({ id }) => id) }),
  }
  useFocusOnOpen()
  useOffer('The limit that has reset', [moved.length > 0 && handBack.action, resume, dismiss])

  return (
    <Pane
      title="The limit has reset"
      actions={
        <>
          <ActionButton action={dismiss} />
          {moved.length > 0 && <ActionButton variant="primary" action={handBack.action} />}
        </>
      }
    >
      <Page label="Review">
        <Notice tone="good">{resetsText(resets)}</Notice>
        {waited.length > 0 && (
          <Section
            title="Waited"
            actions={resume && <ActionButton variant={moved.length > 0 ? undefined : 'primary'} action={resume} />}
          >
            <Rows>
              {waited.map(({ id, instance, session, title, running }) => (
                <Row
                  key={id}
                  title={title ?? instance}
                  detail={
                    running
                      ? `${instance} is still open. Tell it in its terminal to go on.`
                      : `${instance} is resumed in a terminal, and told to go on.`
                  }
                >
                  {running && session && <ActionButton action={terminalAction(session)} />}
                </Row>
              ))}
            </Rows>
          </Section>
        )}
        {handBack.section}
      </Page>
    </Pane>
  )
}
