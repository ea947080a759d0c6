import { BookmarkPlus, History, Trash2 } from 'lucide-react'
import type { Feature } from '../kit/index.ts'
import { checkpointSession, forget } from './actions.ts'
import { Timeline } from './screen.tsx'

export const feature: Feature = {
  screen: {
    id: 'checkpoints',
    title: 'Checkpoints',
    icon: History,
    order: 40,
    Component: Timeline,
  },
  useSessionActions: ({ id, title, consulted }) => [
    ...(consulted
      ? []
      : [{ label: 'Checkpoint', icon: BookmarkPlus, shortcut: 'C', run: () => checkpointSession(id) }]),
    { label: 'Forget…', icon: Trash2, danger: true, run: () => forget(id, title) },
  ],
}
