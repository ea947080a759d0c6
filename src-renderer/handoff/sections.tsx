import type { ReactNode } from 'react'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import { Button, Loaded, Notice, openDialog, useDrafts, useQuery } from '../kit/index.ts'
import { Editor } from './editor.tsx'
import { ObjectiveDialog, Objectives } from './objectives.tsx'
import { PinDialog } from './pins.tsx'
import { HandoffSection } from './section.tsx'
import { draftKey, type HandoffProps, type Whose } from './whose.ts'

export function HandoffSections(props: HandoffProps): ReactNode {
  return (
    <>
      <Objectives {...props} />
      <HandoffSection {...props} />
    </>
  )
}

export function HandoffOf({ whose, ...rest }: { whose: Whose } & Omit<HandoffProps, 'handoff'>): ReactNode {
  return (
    <Loaded query={useQuery('handoff show', whose)} label="Checking the handoff…">
      {(handoff) => (
        <>
          {rest.editable && <Unsaved handoff={handoff} />}
          <HandoffSections handoff={handoff} {...rest} />
        </>
      )}
    </Loaded>
  )
}

/** Says what the person has typed for this handoff and not saved, and leads back to it. */
export function Unsaved({ handoff }: { handoff: Handoff }): ReactNode {
  const drafts = useDrafts()
  const kinds = [
    ['document', 'edit of the handoff', () => <Editor handoff={handoff} />],
    ['current', 'new objective', () => <ObjectiveDialog handoff={handoff} which="current" />],
    ['original', 'corrected objective', () => <ObjectiveDialog handoff={handoff} which="original" />],
    ['constraint', 'new constraint', () => <PinDialog handoff={handoff} />],
  ] as const
  return kinds
    .filter(([kind]) => drafts[draftKey(handoff, kind)])
    .map(([kind, what, dialog]) => (
      <Notice key={kind} tone="warn" actions={<Button onClick={() => openDialog(dialog)}>Go on editing</Button>}>
        Your {what} is only a draft. No successor gets it yet.
      </Notice>
    ))
}
