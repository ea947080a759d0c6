import { PencilLine } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import { Button, Loaded, Notice, openDialog, useDraft, useQuery } from '../kit/index.ts'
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

function UnsavedDraft({ id, what, children }: { id: string; what: string; children: ReactNode }): ReactNode {
  const [draft] = useDraft<unknown>(id, undefined)
  return (
    Boolean(draft) && (
      <Notice
        tone="warn"
        icon={PencilLine}
        actions={<Button onClick={() => openDialog(() => children)}>Go on editing</Button>}
      >
        {what} is only a draft. No successor gets it yet.
      </Notice>
    )
  )
}

/** Says what the person has typed for this handoff and not saved, and leads back to it. */
export function Unsaved({ handoff }: { handoff: Handoff }): ReactNode {
  return (
    <>
      <UnsavedDraft id={draftKey(handoff, 'document')} what="Your edit of the handoff">
        <Editor handoff={handoff} />
      </UnsavedDraft>
      {(['current', 'original'] as const).map((which) => (
        <UnsavedDraft key={which} id={draftKey(handoff, which)} what={`Your ${which} objective`}>
          <ObjectiveDialog handoff={handoff} which={which} />
        </UnsavedDraft>
      ))}
      <UnsavedDraft id={draftKey(handoff, 'constraint')} what="Your new constraint">
        <PinDialog handoff={handoff} />
      </UnsavedDraft>
    </>
  )
}
