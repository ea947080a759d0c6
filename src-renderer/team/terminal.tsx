import { SquareTerminal } from 'lucide-react'
import { type Action, CopyLine, call, Dialog, Facts, openDialog, shortPath, toast } from '../kit/index.ts'

/** Brings the session's tmux pane forward, or else shows where it runs. */
export async function showTerminal(session: string): Promise<void> {
  const { shown, place, line, pid, cwd } = await call('terminal', { session }, { reads: true })
  if (shown) return void toast(`Switched to its pane: ${place}`)
  const description = line
    ? 'No terminal is attached to its tmux session. This command attaches one.'
    : place
      ? 'Baton could not switch to it. This is where to look.'
      : 'Baton found no terminal for it. It may run in an app or an editor.'
  openDialog(() => (
    <Dialog title="Where it runs" description={description}>
      <Facts facts={{ Terminal: place, Folder: shortPath(cwd), Process: pid }} />
      {line && <CopyLine label="Command" text={line} />}
    </Dialog>
  ))
}

export const terminalAction = (session: string): Action => ({
  label: 'Go to its terminal',
  icon: SquareTerminal,
  run: () => showTerminal(session),
})
