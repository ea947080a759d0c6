import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { Draft } from '../../src-main/handoff/draft/draft.ts'
import { Button, CallError, call, confirm, Dialog, openDialog, toast } from '../kit/index.ts'
import { withoutBlanks } from './form.tsx'
import type { Whose } from './whose.ts'

/** What differs from the draft that it started from is the person's own words. */
export type Edited = Draft & { startedFrom?: Draft }

/** Edits that are not committed yet, so that closing the editor by accident loses none. */
const useEdits = create<Record<string, Edited | undefined>>(() => ({}))

export const useEdited = (whose: Whose): Edited | undefined => useEdits((edits) => edits[JSON.stringify(whose)])
export const setEdited = (whose: Whose, draft: Edited | undefined): void =>
  useEdits.setState({ [JSON.stringify(whose)]: draft })

/** Returns false if the person would rather not commit over a newer revision. */
export async function commit(whose: Whose, { startedFrom, ...draft }: Edited): Promise<boolean> {
  const { base, ...content } = withoutBlanks(draft)
  const given = { ...whose, startedFrom: startedFrom && { ...startedFrom } }
  const result = await call('handoff commit', { ...given, document: { ...content, base } }).catch(async (error) => {
    if (!(error instanceof CallError && error.code === 'conflict')) throw error
    const agreed = await confirm({
      title: 'A newer revision was committed meanwhile',
      description: 'Yours would replace it for the successor. It stays readable as an earlier revision.',
      preview: (await call('handoff export', whose)).text,
      label: 'Commit mine',
    })
    return agreed ? call('handoff commit', { ...given, document: content }) : undefined
  })
  if (result) toast(result.added ? `Committed revision ${result.revision}` : 'Nothing had changed')
  if (result) setEdited(whose, undefined)
  return result !== undefined
}

interface Props {
  whose: Whose
  edited: Edited
  instance: string
  goOn(): void
}

function UncommittedDialog({ whose, edited, instance, goOn }: Props): ReactNode {
  async function run(): Promise<boolean> {
    const { startedFrom: _, ...draft } = edited
    const { findings } = await call('handoff check', { ...whose, document: { ...withoutBlanks(draft) } })
    const refused = findings.find(({ level }) => level === 'refused')
    if (refused) throw new Error(`${refused.plain ?? refused.message} Mend that under Edit.`)
    if (await commit(whose, edited)) goOn()
    return false
  }
  return (
    <Dialog
      title="Your edits to the handoff are not committed"
      description={`The successor of ${instance} gets them only if you commit them.`}
      submit={{ label: 'Commit and approve', run }}
      actions={<Button onClick={goOn}>Approve without them</Button>}
    />
  )
}

/** Asks what to do with edits to this relief's handoff, whether they were made in its review or in Sessions. */
export async function commitBeforeApproval(relief: string): Promise<boolean> {
  if (!Object.values(useEdits.getState()).some(Boolean)) return true
  const found = (await call('relief list', { refresh: false, limit: 0 })).find(({ id }) => id === relief)
  if (!found) return true
  const editsOf = (whose: Whose): Edited | undefined => useEdits.getState()[JSON.stringify(whose)]
  const whose = [{ as: found.predecessor }, { session: found.session ?? '' }].find(editsOf)
  const edited = whose && editsOf(whose)
  if (!edited) return true
  return new Promise((resolve) => {
    openDialog(
      (close) => {
        const goOn = (): void => {
          resolve(true)
          close()
        }
        return <UncommittedDialog whose={whose} edited={edited} instance={found.predecessor} goOn={goOn} />
      },
      () => resolve(false),
    )
  })
}
