import { ClipboardList } from 'lucide-react'
import type { ReactNode } from 'react'
import { Dialog, type Feature, Loaded, openDialog, useQuery } from '../kit/index.ts'
import './handoff.css'
import { commitBeforeApproval } from './edits.tsx'
import { Objectives } from './objectives.tsx'
import { HandoffSection } from './section.tsx'
import type { Whose } from './whose.ts'

function Sections({ whose, editable }: { whose: Whose; editable: boolean }): ReactNode {
  return (
    <Loaded query={useQuery('handoff show', whose)} label="Checking the handoff…">
      {(handoff) => (
        <>
          <Objectives whose={whose} handoff={handoff} editable={editable} />
          <HandoffSection whose={whose} handoff={handoff} editable={editable} />
        </>
      )}
    </Loaded>
  )
}

export const feature: Feature = {
  reviewSections: [
    { order: 30, Component: ({ instance, open }) => <Sections whose={{ as: instance }} editable={open} /> },
  ],
  beforeApproval: commitBeforeApproval,
  useSessionActions: ({ id, title }) => [
    {
      label: 'Show handoff',
      icon: ClipboardList,
      run: () =>
        openDialog(() => (
          <Dialog wide title="Handoff" description={title}>
            <Sections whose={{ session: id }} editable />
          </Dialog>
        )),
    },
  ],
}
