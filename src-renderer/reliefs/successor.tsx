import { ChevronDown } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Candidate } from '../../src-main/relief/candidates.ts'
import type { Moves } from '../../src-main/relief/review.ts'
import type { ReviewView } from '../../src-main/relief/review-view.ts'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import {
  type Action,
  agentName,
  Button,
  clock,
  formatCounts,
  Gauge,
  Menu,
  RadioChoice,
  roomText,
  Section,
  shortPath,
} from '../kit/index.ts'

export interface ChoiceProps {
  review: ReviewView
  choice: SuccessorChoice
  /** For a group, whose members each keep what the choice leaves open. */
  several?: boolean
  onChange(choice: SuccessorChoice): void
}

export const heldText = ({ claims, notes, messages }: Moves): string =>
  formatCounts({ claim: claims.length, note: notes.length, message: messages.length })

/** Who takes over and with what, in words that follow "to". */
export function handoverText({ successor, options, conversation, isHandBack }: ReviewView, moves: Moves): ReactNode {
  const { route, id, agent, profile, cwd, command } = successor
  const label = options.profiles.find((one) => one.profile === profile.name)?.label ?? agentName(agent)
  const title = options.instances.find((one) => one.id === id)?.title
  const who = {
    new: command ? label : `a new ${label} session`,
    clear: 'the same terminal, once you type /clear there',
    running: isHandBack
      ? `the original ${label} session`
      : title
        ? `the ${label} session “${title}”`
        : `${label}, as ${id}`,
    resume: 'the same session, resumed',
  }[route]
  const held = heldText(moves)
  return (
    <>
      <strong>{who}</strong>
      {(route === 'new' || route === 'resume') && ` in ${shortPath(cwd)}`}, with {conversation}
      {held && `, plus ${held}`}.
    </>
  )
}

interface Successor {
  value: string
  label: string
  /** What is known of it, in words. */
  state: string
  /** The same at a glance. */
  hint?: ReactNode
  /** Whether it could start on the work now. */
  ready: boolean
  choice: SuccessorChoice
}

function allowance({ limit, quota }: Candidate): ReactNode {
  if (limit || !quota) return undefined
  return (
    <>
      <Gauge share={quota.usedPercent / 100} label="of its allowance is used" />
      used{quota.resetsAt && `, resets ${clock(quota.resetsAt)}`}
    </>
  )
}

/** The likeliest first. A way that cannot be used is left out. */
function listSuccessors({ review, choice, several }: ChoiceProps, from: string): Successor[] {
  const { profiles, instances, sameTerminal } = review.options
  const own = profiles.find(({ profile }) => profile === from)
  const chosenAgent =
    profiles.find(({ profile }) => profile === choice.profile)?.agent ?? (!several && review.successor.agent)
  const { cwd, access, forProject, leaveOut, carry } = choice
  // What the person chose to hold back stays back, whoever takes over.
  const always = { leaveOut, carry: carry === 'words' ? carry : undefined, continue: choice.continue }

  function newSession(candidate: Candidate): Successor {
    const { profile, agent, label, installed, limit } = candidate
    // A model and settings mean something only to their own agent, and a command takes none.
    const kept = agent === chosenAgent ? choice : { cwd, ...(agent !== 'command' && { access, forProject }) }
    return {
      value: profile,
      label,
      state: installed || limit ? roomText(candidate) || 'allowance unknown' : 'not installed',
      hint: installed && allowance(candidate),
      ready: installed && !limit,
      choice: { ...always, ...kept, profile, to: undefined, sameTerminal: undefined },
    }
  }
  const other = (value: string, label: string, state: string, ready: boolean, route: SuccessorChoice): Successor => ({
    ...{ value, label, state, ready },
    choice: { ...always, ...route },
  })
  const rank = ({ used, agent }: Candidate): number => (used ? 0 : 2) + (agent === own?.agent ? 0 : 1)
  const sessions = profiles
    .filter(({ installed, used, profile }) => installed || used || profile === review.successor.profile.name)
    .toSorted((a, b) => rank(a) - rank(b))
    .map(newSession)
  if (several) return [other('', 'Each in its own profile', '', !own?.limit, { access, forProject }), ...sessions]
  return [
    ...(review.resumable ? [other(':resume', 'The same session', 'resumed on this machine', true, {})] : []),
    ...sessions,
    ...(sameTerminal
      ? [other(':clear', 'The same terminal', 'you type /clear there', !own?.limit, { sameTerminal })]
      : []),
    ...instances.map(({ id, title }) => other(id, title ?? id, title ? id : 'already there', false, { to: id })),
  ]
}

/** By the choice where it says, since the review follows a moment later. */
function chosenValue({ review: { successor }, choice, several }: ChoiceProps): string {
  const { route, id, profile } = successor
  const byDefault = several ? '' : { new: profile.name, running: id, clear: ':clear', resume: ':resume' }[route]
  return choice.sameTerminal ? ':clear' : (choice.to ?? choice.profile ?? byDefault)
}

const listedAtOnce = 3

interface PickerProps extends ChoiceProps {
  /** The predecessor's profile. */
  from: string
  /** Ways to hand over that have a review of their own. */
  elsewhere?: Action[]
}

export function SuccessorPicker({ from, elsewhere = [], ...props }: PickerProps): ReactNode {
  const all = listSuccessors(props, from)
  const value = chosenValue(props)
  const likely = all.filter(({ ready }) => ready).slice(0, listedAtOnce)
  const listed = all.filter((one) => likely.includes(one) || one.value === value)
  const others = all
    .filter((one) => !listed.includes(one))
    .map(({ label, state, choice }) => ({
      label: state ? `${label} · ${state}` : label,
      run: () => props.onChange(choice),
    }))
  const more = (
    <Menu label="Other successors" actions={[...others, ...elsewhere]}>
      <Button variant="quiet" aria-label="Other successors">
        Other <ChevronDown />
      </Button>
    </Menu>
  )
  return (
    <Section title="Who takes over" actions={more}>
      <RadioChoice
        label="Successor"
        value={value}
        options={listed.map(({ value, label, hint, state }) => ({ value, label, hint: hint || state }))}
        onChange={(chosen) => props.onChange(all.find((one) => one.value === chosen)?.choice ?? {})}
      />
    </Section>
  )
}
