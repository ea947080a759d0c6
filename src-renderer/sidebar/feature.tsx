import { PanelLeft } from 'lucide-react'
import type { Feature } from '../kit/index.ts'
import { useSidebarActions } from './actions.tsx'
import { SidebarQuestion, SidebarSettings } from './settings.tsx'

export const feature: Feature = {
  Banner: SidebarQuestion,
  useSessionActions: useSidebarActions,
  settingsSections: [{ id: 'sidebar', title: 'Claude app', icon: PanelLeft, order: 30, Component: SidebarSettings }],
}
