import { Server } from 'lucide-react'
import { type Feature, openDialog } from '../kit/index.ts'
import { passTo } from './pass.tsx'
import { TakeDialog } from './take.tsx'

export const feature: Feature = {
  commands: [{ label: 'Take from a host…', icon: Server, menu: 'File', run: () => openDialog(() => <TakeDialog />) }],
  useSessionActions: ({ id, consulted, kept }) => (consulted || kept ? [] : [passTo(id, 'Hand over to a host…')]),
}
