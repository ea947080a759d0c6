import { FlaskConical, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { about, Button, desktop, type Feature, IconButton, Notice } from '../kit/index.ts'
import { openFile } from '../shell/drop.tsx'

function Banner(): ReactNode {
  const [dismissed, setDismissed] = useState(false)
  if (!about.demo || dismissed) return null
  const { capsule } = about.demo
  return (
    <Notice
      tone="accent"
      icon={FlaskConical}
      actions={
        <>
          <Button onClick={() => desktop('reveal', { path: capsule })}>Show its file</Button>
          <Button onClick={() => openFile(capsule)}>Open the capsule</Button>
          <IconButton icon={X} label="Dismiss" onClick={() => setDismissed(true)} />
        </>
      }
    >
      Approve a relief, or drop a capsule here. No real agent starts.
    </Notice>
  )
}

export const feature: Feature = { Banner }
