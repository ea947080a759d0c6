import './shell.css'
import { type ReactNode, useEffect } from 'react'
import { listen } from '../core/desktop.ts'
import { type Feature, features } from '../core/feature.ts'
import { Boundary, Dialogs, desktop, navigate, Toasts, useScreen } from '../kit/index.ts'
import { commands, onKeyDown, runCommand, screens } from './commands.tsx'
import { DropTarget, openFile } from './drop.tsx'
import { Nav } from './nav.tsx'

features.push(...Object.values(import.meta.glob<Feature>('../*/feature.tsx', { eager: true, import: 'feature' })))

window.addEventListener('keydown', onKeyDown)
listen((event) => {
  if (event.kind === 'command') runCommand(event.command)
  if (event.kind === 'file') openFile(event.path)
  if (event.kind === 'relief') navigate({ screen: 'reliefs', id: event.relief })
  if (event.kind === 'board') navigate({ screen: 'team' })
})

export function App(): ReactNode {
  const current = useScreen()
  const screen = screens().find(({ id }) => id === current) ?? screens()[0]

  useEffect(() => {
    const menu = commands().flatMap(({ menu, label, shortcut }, command) =>
      menu ? { command, menu, label, shortcut } : [],
    )
    void desktop('ready', { menu })
  }, [])

  return (
    <div className="app">
      <Nav current={screen} />
      <main>
        <div className="banners">
          {features.map(({ Banner }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the features never change
            <Boundary key={index}>{Banner && <Banner />}</Boundary>
          ))}
        </div>
        <div className="screen">
          <Boundary key={screen?.id}>{screen && <screen.Component />}</Boundary>
        </div>
      </main>
      <Dialogs />
      <Toasts />
      <DropTarget />
    </div>
  )
}
