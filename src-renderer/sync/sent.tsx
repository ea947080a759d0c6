import type { ReactNode } from 'react'
import type { Outgoing, SyncStatus } from '../../src-main/sync/status.ts'
import { ago, Badge, Button, call, Row, Rows, Section, type Tone, toast } from '../kit/index.ts'

const shown = 20

export async function keepHere(session: string): Promise<void> {
  await call('sync keep', { session })
  toast('This copy goes on. The others are kept, and fenced.')
}

function badgeOf({ state, device }: Outgoing): [Tone, string] {
  if (state === 'taken') return ['accent', `Taken by ${device}`]
  if (state === 'acknowledged') return ['good', `Seen by ${device}`]
  if (state === 'queued') return ['warn', 'Queued']
  return ['neutral', device ? `Sent to ${device}` : 'Sent']
}

export function Sent({ outgoing, away }: SyncStatus): ReactNode {
  if (outgoing.length === 0) return null
  const hint = outgoing.length > shown ? `The latest ${shown} of ${outgoing.length}` : undefined
  return (
    <Section title="From this machine" hint={hint}>
      <Rows>
        {outgoing.slice(0, shown).map((sent) => {
          const [tone, label] = badgeOf(sent)
          const expiry = sent.expiresAt ? ` · expires ${ago(sent.expiresAt)}` : ''
          return (
            <Row key={sent.id} title={sent.title ?? 'Untitled'} detail={sent.project + expiry}>
              <Badge tone={tone}>{label}</Badge>
              {away.some(({ session }) => session === sent.session) && (
                <Button onClick={() => keepHere(sent.session)}>Take back</Button>
              )}
            </Row>
          )
        })}
      </Rows>
    </Section>
  )
}
