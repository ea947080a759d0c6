import { ClipboardList } from 'lucide-react'
import { Dialog, type Feature, openDialog } from '../kit/index.ts'
import './handoff.css'
import { HandoffOf } from './sections.tsx'

export const feature: Feature = {
  useSessionActions: ({ id, title }) => [
    {
      label: 'Show handoff',
      icon: ClipboardList,
      run: () =>
        openDialog(() => (
          <Dialog wide title="Handoff" description={title}>
            <HandoffOf whose={{ session: id }} editable />
          </Dialog>
        )),
    },
  ],
}
