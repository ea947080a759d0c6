import { bytes, call, confirm, discardDraftsOf, formatCount, navigate, toast } from '../kit/index.ts'
import { displayTitle } from './words.ts'

export async function checkpointSession(session: string): Promise<void> {
  const { id, unchanged, omitted } = await call('checkpoint', { session })
  const leftOut = omitted.length > 0 ? ` ${formatCount(omitted.length, 'file')} stayed out.` : ''
  toast(unchanged ? 'Nothing has changed since the last checkpoint.' : `Checkpoint taken.${leftOut}`, {
    action: { label: 'Show', run: () => navigate({ screen: 'checkpoints', id }) },
  })
}

export async function forget(session: string, name: string | null): Promise<void> {
  const title = `Forget “${displayTitle({ title: name })}”?`
  const ask = (preview: string): Promise<boolean> => confirm({ title, preview, label: 'Forget', danger: true })
  const { checkpoints, bytesFreed, traces } = await call('forget', { session }, { confirm: ask })
  discardDraftsOf(session)
  toast(
    `Forgot the session and ${formatCount(checkpoints, 'checkpoint')}, which freed ${bytes(bytesFreed)}. ${traces ?? ''}`.trim(),
  )
}
