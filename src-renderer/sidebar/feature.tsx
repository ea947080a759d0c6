import { PanelLeft } from 'lucide-react'
import type { Feature } from '../kit/index.ts'
import { useSidebarActions } from './actions.tsx'
import { LeftBehind } from './left-behind.tsx'
import { SidebarQuestion, SidebarSettings } from './settings.tsx'

export const feature: Feature = {
  Banner: () => (
    <>
      <SidebarQuestion />
      <LeftBehind once />
    </>
  ),
  useSessionActions: useSidebarActions,
  settingsSections: [{ id: 'sidebar', title: "Agents' apps", icon: PanelLeft, order: 30, Component: SidebarSettings }],
}
