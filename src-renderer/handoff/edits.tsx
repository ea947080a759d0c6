import type { ReactNode } from 'react'
import type { Draft } from '../../src-main/handoff/draft/draft.ts'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import { Button, CallError, call, confirm, Dialog, openDialog, readDraft, toast, writeDraft } from '../kit/index.ts'
import { withoutBlanks } from './form.tsx'
import { draftKey, type Whose, whoseOf } from './whose.ts'

/** What differs from the draft that it started from is the person's own words. */
export type Edited = Draft & { startedFrom?: Draft }

/** How each change that the person made in this window moved a handoff's stamp. */
const ownEdits: { session: string; before: string; after: string }[] = []

/** Makes a change as the person, who then need not approve it a second time. */
export async function editHandoff<Result>(handoff: Handoff, edit: (whose: Whose) => Promise<Result>): Promise<Result> {
  const whose = whoseOf(handoff)
  const before = (await call('handoff show', whose)).stamp
  const result = await edit(whose)
  ownEdits.push({ session: handoff.session, before, after: (await call('handoff show', whose)).stamp })
  return result
}

/** Gives the stamp that this handoff would have, if only the person had changed it from now on. */
export function followOwnEdits({ session, stamp }: Handoff): () => string {
  const earlier = ownEdits.length
  return () =>
    ownEdits
      .slice(earlier)
      .reduce((now, edit) => (edit.session === session && edit.before === now ? edit.after : now), stamp)
}

/** Returns false if the person would rather not commit over a newer revision. */
export async function commit(handoff: Handoff, { startedFrom, ...draft }: Edited): Promise<boolean> {
  const { base, ...content } = withoutBlanks(draft)
  const send = (document: Record<string, unknown>) =>
    editHandoff(handoff, (whose) =>
      call('handoff commit', { ...whose, startedFrom: startedFrom && { ...startedFrom }, document }),
    )
  const result = await send({ ...content, base }).catch(async (error) => {
    if (!(error instanceof CallError && error.code === 'conflict')) throw error
    const agreed = await confirm({
      title: 'A newer revision was committed meanwhile',
      description: 'Yours would replace it for the successor. It stays readable as an earlier revision.',
      preview: (await call('handoff export', whoseOf(handoff), { reads: true })).text,
      label: 'Commit mine',
    })
    return agreed ? send(content) : undefined
  })
  if (!result) return false
  toast(result.added ? `Committed revision ${result.revision}` : 'Nothing had changed')
  writeDraft(draftKey(handoff, 'document'), undefined)
  return true
}

function UncommittedDialog({ handoff, edited, goOn }: { handoff: Handoff; edited: Edited; goOn(): void }): ReactNode {
  async function run(): Promise<boolean> {
    if (await commit(handoff, edited)) goOn()
    return false
  }
  return (
    <Dialog
      title="Your edits to the handoff are not committed"
      description={`Whoever takes over “${handoff.suggestedName}” gets them only if you commit them. Otherwise they stay a draft.`}
      submit={{ label: 'Commit and approve', run }}
      actions={<Button onClick={goOn}>Approve without them</Button>}
    />
  )
}

/** Asks what to do with uncommitted edits to this handoff. False if the person would rather not approve yet. */
export async function commitBeforeApproval(handoff: Handoff): Promise<boolean> {
  const edited = readDraft<Edited>(draftKey(handoff, 'document'))
  if (!edited) return true
  return new Promise((resolve) => {
    openDialog(
      (close) => {
        const goOn = (): void => {
          resolve(true)
          close()
        }
        return <UncommittedDialog handoff={handoff} edited={edited} goOn={goOn} />
      },
      () => resolve(false),
    )
  })
}
