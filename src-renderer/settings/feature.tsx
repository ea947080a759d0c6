import { Bot, HeartPulse, LogOut, Settings, SlidersHorizontal, SunMoon } from 'lucide-react'
import type { ReactNode } from 'react'
import { byOrder, features } from '../core/feature.ts'
import { Boundary, call, type Feature, List, ListItem, navigate, Page, Pane, useRoute } from '../kit/index.ts'
import { Agents, SetupOffer } from './agents.tsx'
import { General } from './general.tsx'
import { Health, useProblemCount } from './health.tsx'
import { openLeave } from './leave.tsx'

function SettingsScreen(): ReactNode {
  const { id } = useRoute('settings')
  const sections = byOrder(features.flatMap((feature) => feature.settingsSections ?? []))
  const section = sections.find((section) => section.id === id) ?? sections[0]
  return (
    <>
      <Pane side title="Settings">
        <List
          label="Settings"
          items={sections}
          keyOf={({ id }) => id}
          selected={section?.id}
          rowHeight={32}
          onSelect={({ id }) => navigate({ screen: 'settings', id }, { replace: true })}
        >
          {({ title, icon: Icon }) => <ListItem mark={<Icon />} title={title} />}
        </List>
      </Pane>
      {section && (
        <Pane key={section.id} title={section.title}>
          <Page label={section.title}>
            <Boundary>
              <section.Component />
            </Boundary>
          </Page>
        </Pane>
      )}
    </>
  )
}

const switchTheme = (): unknown =>
  call('settings', { theme: matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark' })

export const feature: Feature = {
  screen: {
    id: 'settings',
    title: 'Settings',
    icon: Settings,
    order: 90,
    Component: SettingsScreen,
    useCount: useProblemCount,
  },
  Banner: SetupOffer,
  settingsSections: [
    { id: 'agents', title: 'Agents', icon: Bot, order: 10, Component: Agents },
    { id: 'general', title: 'General', icon: SlidersHorizontal, order: 15, Component: General },
    { id: 'health', title: 'Health', icon: HeartPulse, order: 90, Component: Health },
  ],
  commands: [
    { label: 'Switch between light and dark', icon: SunMoon, run: switchTheme },
    { label: 'Set up agents', icon: Bot, run: () => navigate({ screen: 'settings', id: 'agents' }) },
    { label: 'Remove Baton from all agents…', icon: LogOut, run: openLeave },
    {
      label: 'Check health',
      icon: HeartPulse,
      menu: 'Help',
      run: () => navigate({ screen: 'settings', id: 'health' }),
    },
  ],
}
