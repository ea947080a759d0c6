import type { AgentId } from '../../src-main/agents/agent.ts'
import type { Launched } from '../../src-main/relief/launch.ts'
import { agentName, CopyLine, Dialog, desktop, Notice, openDialog, toast } from '../kit/index.ts'

/** Says that a session was resumed in a terminal, or gives the line where none opened. */
export function reportResumed(agent: AgentId, { line, opened, reason, warning }: Partial<Launched>): void {
  if (!line) return
  if (opened) {
    toast(`Opened ${agentName(agent)} in a terminal${warning ? `. ${warning}` : ''}`, {
      action: { label: 'Copy the line', run: () => desktop('copy', { text: line }) },
    })
    return
  }
  openDialog(() => (
    <Dialog title="Resume with this line" description={reason}>
      {warning && <Notice tone="warn">{warning}</Notice>}
      <CopyLine label="Launch line" text={line} />
    </Dialog>
  ))
}
