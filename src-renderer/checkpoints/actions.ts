import { bytes, call, confirm, formatCount, navigate, toast } from '../kit/index.ts'
import { displayTitle } from './words.ts'

export async function checkpointSession(session: string): Promise<void> {
  const { id, unchanged, omitted } = await call('checkpoint', { session })
  const leftOut = omitted.length > 0 ? ` ${formatCount(omitted.length, 'file')} stayed out.` : ''
  toast(unchanged ? 'Nothing has changed since the last checkpoint.' : `Checkpoint taken.${leftOut}`, {
    action: { label: 'Show', run: () => navigate({ screen: 'checkpoints', id }) },
  })
}

export async function forget(session: string, title: string | null): Promise<void> {
  const agreed = await confirm({
    title: `Forget “${displayTitle({ title })}”?`,
    description:
      "This deletes its checkpoints, pinned ones too, and removes it from search and sync. It cannot be undone. The agent's own files stay.",
    label: 'Forget',
    danger: true,
  })
  if (!agreed) return
  const { checkpoints, bytesFreed } = await call('forget', { session, yes: true })
  toast(`Forgot the session and ${formatCount(checkpoints, 'checkpoint')}, which freed ${bytes(bytesFreed)}.`)
}
