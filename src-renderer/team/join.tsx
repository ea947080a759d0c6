import { type ReactNode, useState } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { InstanceSummary, TeamStatus } from '../../src-main/team/status.ts'
import {
  Button,
  CallError,
  call,
  Dialog,
  Field,
  formatCounts,
  navigate,
  RadioChoice,
  TextInput,
  toast,
  useQuery,
} from '../kit/index.ts'

function whatMoves({ id, leadsOthers, notes, messages, hooked }: InstanceSummary, { claims }: TeamStatus): string {
  const targets = claims.filter(({ holder }) => holder === id).map(({ target }) => target)
  const moves = [
    targets.length > 0 && `the claims on ${targets.join(', ')}`,
    leadsOthers && 'the lead',
    formatCounts({ note: notes, message: messages }),
    'its checkpoints',
  ]
  return `Takes ${moves.filter(Boolean).join('; ')}. ${id} is retired${hooked ? ' and fenced' : ', but no hook stops its edits'}.`
}

export function JoinDialog({ session }: { session: Session }): ReactNode {
  const status = useQuery('status', {}).data
  const [member, setMember] = useState('')
  const [way, setWay] = useState('sibling')
  // A worktree elsewhere on the disk belongs to a project too, which only the core can tell.
  const [taken, setTaken] = useState<string>()
  const project = status?.projects.find(({ folder }) =>
    `${session.cwd}/`.replaceAll('\\', '/').startsWith(`${folder}/`.replaceAll('\\', '/')),
  )
  const working = status?.instances.filter(({ state }) => state !== 'replaced') ?? []
  const here = working.filter((instance) => instance.project === project?.id)
  const ofMember = (taken === member ? working : here).filter((instance) => instance.member === member)
  const replaces = ofMember.find(({ id }) => id === way)?.id

  async function join(): Promise<boolean> {
    const input = { member, session: session.id, replaces, sibling: ofMember.length > 0 && !replaces }
    try {
      const { instance, relief } = await call('join', input)
      navigate({ screen: 'team', id: instance })
      toast(`Joined as ${instance}`, relief ? { undo: () => call('relief undo', { id: relief }) } : {})
      return true
    } catch (error) {
      if (!(error instanceof CallError && error.code === 'member-exists') || taken === member) throw error
      setTaken(member)
      return false
    }
  }

  return (
    <Dialog
      title="Join as a member"
      description="A member is a lasting role in the project. It outlives this session."
      submit={{
        label: replaces ? `Replace ${replaces}` : 'Join',
        disabled: member === '' && 'Name a member.',
        run: join,
      }}
    >
      <Field label="Member" name="member">
        <TextInput placeholder="coder" value={member} onChange={(text) => setMember(text.trim())} />
      </Field>
      {here.length > 0 && (
        <div className="inline wrap detail">
          In {project?.name}:
          {[...new Set(here.map(({ member }) => member))].map((name) => (
            <Button key={name} variant="link" onClick={() => setMember(name)}>
              {name}
            </Button>
          ))}
        </div>
      )}
      {status && ofMember.length > 0 && (
        <RadioChoice
          label="How it joins"
          value={replaces ?? 'sibling'}
          onChange={setWay}
          options={[
            {
              value: 'sibling',
              label: 'As a sibling',
              hint: `Works beside ${ofMember.map(({ id }) => id).join(', ')}. Nothing moves.`,
            },
            ...ofMember.map((instance) => ({
              value: instance.id,
              label: `Replaces ${instance.id}`,
              hint: whatMoves(instance, status),
            })),
          ]}
        />
      )}
    </Dialog>
  )
}
