import type { ReactNode } from 'react'
import type { Outgoing, SyncStatus } from '../../src-main/sync/status.ts'
import { ago, Badge, Button, call, confirm, Row, Rows, Section, type Tone, toast } from '../kit/index.ts'

const shown = 20

export async function takeBack(session: string, heldBy: string[]): Promise<void> {
  const other = heldBy.join(' and ')
  const agreed = await confirm({
    title: 'Go on with the copy here?',
    description: `The copy on ${other} will be fenced. Unless Baton is set up there, nothing will stop or tell that agent. Any turns and work that it has added stay there, and do not come here. To bring them, send the session from ${other} and install it instead.`,
    label: 'Go on here',
  })
  if (!agreed) return
  await call('sync keep', { session })
  toast(`This copy goes on. The one on ${other} is kept there.`)
}

function badgeOf({ state, device }: Outgoing): [Tone, string] {
  if (state === 'taken') return ['accent', `Taken by ${device}`]
  if (state === 'acknowledged') return ['good', `Seen by ${device}`]
  if (state === 'queued') return ['warn', 'Queued']
  return ['neutral', device ? `Sent to ${device}` : 'Sent']
}

export function SentSection({ outgoing, away }: SyncStatus): ReactNode {
  if (outgoing.length === 0) return null
  const hint = outgoing.length > shown ? `The latest ${shown} of ${outgoing.length}` : undefined
  return (
    <Section title="From this machine" hint={hint}>
      <Rows>
        {outgoing.slice(0, shown).map((sent) => {
          const [tone, label] = badgeOf(sent)
          const held = away.find(({ session }) => session === sent.session)
          const expiry = sent.expiresAt ? ` · expires ${ago(sent.expiresAt)}` : ''
          return (
            <Row key={sent.id + sent.to} title={sent.title ?? 'Untitled'} detail={sent.project + expiry}>
              <Badge tone={tone}>{label}</Badge>
              {held && <Button onClick={() => takeBack(sent.session, held.heldBy)}>Take back</Button>}
            </Row>
          )
        })}
      </Rows>
    </Section>
  )
}
