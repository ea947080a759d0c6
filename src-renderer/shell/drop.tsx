import { PackageOpen } from 'lucide-react'
import { type ReactNode, useLayoutEffect, useState } from 'react'
import { flushSync } from 'react-dom'
import { bridge } from '../core/desktop.ts'
import { features } from '../core/feature.ts'
import { attempt } from '../kit/index.ts'

export function openFile(path: string): void {
  // Each dialog is drawn before the next: those that open together hide each other from a screen reader.
  for (const feature of features) flushSync(() => void attempt(() => feature.onFile?.(path)))
}

/** The whole window takes a dropped file. */
export function DropTarget(): ReactNode {
  const [over, setOver] = useState(false)

  // Listening starts before the first paint, so a window that shows takes a drop.
  useLayoutEffect(() => {
    const listening = new AbortController()
    const on = (name: `drag${'enter' | 'over' | 'leave'}` | 'drop', handle: (event: DragEvent) => void): void =>
      window.addEventListener(
        name,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files')) return
          event.preventDefault()
          handle(event)
        },
        { signal: listening.signal },
      )
    // A drag that has just reached another element is refused unless `dragenter` accepts it too.
    on('dragenter', () => setOver(true))
    on('dragover', () => setOver(true))
    on('dragleave', (event) => setOver(event.relatedTarget !== null))
    on('drop', (event) => {
      setOver(false)
      for (const file of event.dataTransfer?.files ?? []) openFile(bridge.pathOf(file))
    })
    return () => listening.abort()
  }, [])

  return (
    over && (
      <div className="drop">
        <PackageOpen />
        <strong>Drop a capsule to preview it</strong>
        Nothing changes until you say so.
      </div>
    )
  )
}
