import { FileDiff } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button, call, formatCount, Notice, shortPath, toast, useQuery } from '../kit/index.ts'
import { openRestore } from './restore.tsx'
import { withShortPaths } from './result.tsx'

async function dismiss(checkpoint: string): Promise<void> {
  await call('imports dismiss', { checkpoint })
  toast('Dismissed. You can still restore it from Checkpoints.')
}

/** Work that arrived and was not applied stays in sight on every screen. Of several, the newest shows first. */
export function PendingWorkBanner(): ReactNode {
  const [first, ...others] = useQuery('imports pending', {}).data ?? []
  if (!first) return null
  const { checkpoint, title, from, cwd, blocked } = first
  const description = `The uncommitted work from ${from ?? 'another machine'}.`
  const actions = (
    <>
      <Button onClick={() => dismiss(checkpoint)}>Dismiss</Button>
      <Button onClick={() => openRestore({ checkpoint, own: false, label: 'Apply', description })}>Apply…</Button>
    </>
  )
  const more = others.length > 0 ? ` The work of ${formatCount(others.length, 'other session')} waits too.` : ''
  return (
    <Notice
      tone="warn"
      icon={FileDiff}
      title={`The uncommitted work of “${title ?? 'Untitled'}” is waiting`}
      actions={actions}
    >
      {(blocked ? withShortPaths(blocked) : `It can be applied to ${shortPath(cwd)}.`) + more}
    </Notice>
  )
}
