import { Scissors } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ReliefView } from '../../src-main/relief/review-view.ts'
import type { OptionalPart } from '../../src-main/views/packet/parts.ts'
import { Button, Checkbox, CopyButton, call, desktop, formatCount, Notice, Section, toast } from '../kit/index.ts'
import { PacketText } from './packet-text.tsx'
import type { ChoiceProps } from './successor.tsx'

const labels: Record<OptionalPart, string> = {
  replies: "The agent's replies",
  summary: 'Its compaction summary',
  subagents: "Subagents' reports",
  steps: 'Its last steps and their output',
  checks: 'Checks',
  state: 'What exists now',
  unsure: 'Prompts that you may not have written',
}

function Parts({ review: { parts }, choice, onChange }: ChoiceProps): ReactNode {
  const leftOut = choice.leaveOut
  function include(part: OptionalPart, included: boolean): void {
    onChange({ ...choice, leaveOut: parts.filter((one) => (one === part ? !included : leftOut?.includes(one))) })
  }
  return (
    <fieldset className="packet-parts" aria-label="What the packet includes">
      {parts.map((part) => (
        <Checkbox
          key={part}
          label={labels[part]}
          checked={!leftOut?.includes(part)}
          onChange={(on) => include(part, on)}
        />
      ))}
    </fieldset>
  )
}

async function copyUncut(instance: string): Promise<void> {
  await desktop('copy', { text: (await call('packet', { instance, uncut: true })).text })
  toast('Copied the uncut packet')
}

/** The packet as its successor reads it, with the person's own words marked. */
export function PacketView({
  view: { state, successor, review },
  packet,
  choosing,
}: {
  view: ReliefView
  packet: string
  /** While it is under review. */
  choosing?: ChoiceProps
}): ReactNode {
  return (
    <Section
      folded
      title="Packet"
      hint={`As the successor ${review ? 'will read' : 'got'} it, ${formatCount(packet.length, 'character')}. Your words are marked.`}
      actions={
        <>
          {state === 'approved' && successor && (
            <Button variant="quiet" onClick={() => copyUncut(successor)}>
              Copy it uncut
            </Button>
          )}
          <CopyButton text={packet} label="Copy the packet" />
        </>
      }
    >
      <div className="stack close">
        {choosing && <Parts {...choosing} />}
        {review && review.cuts.length > 0 && (
          <Notice icon={Scissors}>
            Cut to fit: {review.cuts.join('; ')}. The packet names a file that has all of it.
          </Notice>
        )}
        <PacketText packet={packet} />
      </div>
    </Section>
  )
}
