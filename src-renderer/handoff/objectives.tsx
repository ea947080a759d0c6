import { Ban, Flag, Pencil, Pin, PinOff, Target } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import type { Constraint, Objective } from '../../src-main/handoff/inheritance.ts'
import {
  Button,
  call,
  Dialog,
  dateTime,
  Field,
  IconButton,
  Menu,
  Notice,
  openDialog,
  Prose,
  Row,
  Rows,
  Section,
  TextArea,
  toast,
  useDraft,
} from '../kit/index.ts'
import { editHandoff } from './edits.tsx'
import { PinDialog } from './pins.tsx'
import { draftKey, type HandoffProps } from './whose.ts'

type Which = 'original' | 'current'

const wording = {
  original: {
    title: 'Correct the original objective',
    description: 'For when the first request did not say what you meant. The request itself still travels as typed.',
  },
  current: {
    title: 'Change the current objective',
    description: 'For when the work has changed direction. Every successor inherits it beside the original.',
  },
}

export function ObjectiveDialog({ handoff, which }: { handoff: Handoff; which: Which }): ReactNode {
  const was = handoff[which]
  // What is saved here counts as the person's own words, so it never starts from an agent's.
  const start = was?.ownWords ? was.text : ''
  const [text, setText] = useDraft(draftKey(handoff, which), start)
  async function run(): Promise<void> {
    await editHandoff(handoff, (whose) => call('handoff objective', { ...whose, [which]: text }))
    setText()
  }
  return (
    <Dialog
      {...wording[which]}
      submit={{
        label: 'Save',
        disabled: text.trim() ? text === was?.text && 'Nothing has changed.' : 'Type something first.',
        run,
      }}
      actions={text !== start && <Button onClick={() => setText()}>Discard</Button>}
    >
      <Field label="Objective" name={which}>
        <TextArea value={text} onChange={setText} />
      </Field>
    </Dialog>
  )
}

function ObjectiveRow({ label, objective }: { label: string; objective: Objective | null }): ReactNode {
  const icon = label.startsWith('Original') ? Flag : Target
  if (!objective) return <Row icon={icon} title="Unknown" detail={`${label} · no request was typed`} />
  const { text, ownWords, decidedAt } = objective
  const source =
    decidedAt === null
      ? 'your first request'
      : `${ownWords ? 'your words' : 'an agent’s words, confirmed by you'}, ${dateTime(decidedAt)}`
  return <Row icon={icon} title={<Prose>{text}</Prose>} detail={`${label} · ${source}`} />
}

function constraintSource({ pinned, ownWords, from }: Constraint): string {
  if (!pinned) return `Constraint · from the handoff of ${from}`
  return `Pinned constraint · ${ownWords ? 'your words' : 'an agent’s words'}`
}

function Proposal({ handoff, editable }: HandoffProps): ReactNode {
  const { proposed } = handoff
  if (!proposed) return null
  const answer = (how: 'confirm' | 'decline') => () =>
    editHandoff(handoff, (whose) => call('handoff objective', { ...whose, [how]: true, shown: proposed.text }))
  const actions = (
    <>
      <Button onClick={answer('confirm')}>Confirm</Button>
      <Button onClick={answer('decline')}>Decline</Button>
    </>
  )
  return (
    <Notice
      tone="accent"
      title={`The handoff of ${proposed.from} proposes a new objective`}
      actions={editable && actions}
    >
      <Prose>{proposed.text}</Prose>
    </Notice>
  )
}

/** What every successor inherits. */
export function Objectives(props: HandoffProps): ReactNode {
  const { handoff, editable, folded } = props
  const { original, current, constraints } = handoff
  const changed = current?.text !== original?.text
  const edit = (which: Which) => ({
    label: wording[which].title,
    icon: Pencil,
    run: () => openDialog(() => <ObjectiveDialog handoff={handoff} which={which} />),
  })
  const actions = (
    <>
      <Button icon={Pin} onClick={() => openDialog(() => <PinDialog handoff={handoff} />)}>
        Pin an instruction
      </Button>
      <Menu label="Change an objective" actions={[edit('current'), edit('original')]}>
        <Button icon={Pencil} aria-label="Change an objective">
          Change
        </Button>
      </Menu>
    </>
  )
  const inShort = handoff.proposed ? <span className="accent">The agent proposes a new one</span> : current?.text
  return (
    <Section
      folded={folded}
      title="Objective"
      hint={folded ? inShort : 'Every successor inherits this'}
      actions={editable && actions}
    >
      <Proposal {...props} />
      <Rows>
        <ObjectiveRow label={changed ? 'Original objective' : 'Objective'} objective={original} />
        {changed && <ObjectiveRow label="Current objective" objective={current} />}
        {constraints.map((constraint) => (
          <Row
            key={constraint.text}
            icon={constraint.pinned ? Pin : Ban}
            title={<Prose>{constraint.text}</Prose>}
            detail={constraintSource(constraint)}
          >
            {editable && (
              <IconButton icon={PinOff} label="Lift this constraint" onClick={() => lift(handoff, constraint)} />
            )}
          </Row>
        ))}
      </Rows>
    </Section>
  )
}

async function lift(handoff: Handoff, { text }: Constraint): Promise<void> {
  await editHandoff(handoff, (whose) => call('handoff unpin', { ...whose, text }))
  toast('Constraint lifted', {
    undo: () => editHandoff(handoff, (whose) => call('handoff undo-unpin', { ...whose, text })),
  })
}
