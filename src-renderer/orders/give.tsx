import { Moon } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Access } from '../../src-main/agents/launch-settings.ts'
import type { ReviewView } from '../../src-main/relief/review-view.ts'
import {
  agentName,
  Button,
  Checkbox,
  call,
  Dialog,
  Field,
  Loaded,
  Notice,
  openDialog,
  Row,
  Rows,
  Select,
  shortPath,
  useLatest,
  useQuery,
} from '../kit/index.ts'

const everywhere = '*'
const durations = [
  { value: '', label: 'Until I remove it' },
  { value: '12h', label: 'For 12 hours' },
  { value: '3d', label: 'For 3 days' },
  { value: '1w', label: 'For a week' },
]
const levels: { value: Access | ''; label: string }[] = [
  { value: '', label: 'No more than the stopped session' },
  { value: 'read', label: 'Only plan' },
  { value: 'ask', label: 'Ask before changes' },
  { value: 'edit', label: "Edit the project's files" },
  { value: 'all', label: 'Do anything' },
]

/** One list for each target, and an empty one for the next. */
function Targets({ targets, onChange }: { targets: string[]; onChange(targets: string[]): void }): ReactNode {
  const profiles = useQuery('profiles', { cached: true }).data?.filter(({ agent }) => agent !== 'command') ?? []
  const places = targets.length < profiles.length ? [...targets, ''] : targets
  return places.map((target, index) => (
    <Field key={target} row label={index === 0 ? 'Go on under' : 'Then under'}>
      <Select
        value={target}
        options={[
          { value: '', label: index === 0 ? 'Choose a profile' : 'None' },
          ...profiles
            .filter(({ name }) => name === target || !targets.includes(name))
            .map(({ name, agent }) => ({ value: name, label: `${agentName(agent)} (${name})` })),
        ]}
        onChange={(name) => onChange(places.with(index, name).filter(Boolean))}
      />
    </Field>
  ))
}

function OrderDialog({ folder, first }: { folder?: string; first?: string }): ReactNode {
  const [targets, setTargets] = useState(first ? [first] : [])
  const [scope, setScope] = useState(folder ?? everywhere)
  const [duration, setDuration] = useState('')
  const [access, setAccess] = useState<Access | ''>('')
  const [handBack, setHandBack] = useState(false)
  const recent = useQuery('board', { cached: true }).data?.rows.map(({ cwd }) => cwd) ?? []
  const folders = [...new Set([...(folder ? [folder] : []), ...recent])]
  const terms = {
    targets,
    handBack,
    ...(scope === everywhere ? { allProjects: true } : { cwd: scope }),
    ...(duration && { for: duration }),
    ...(access && { access }),
  }
  const query = useQuery('orders preview', targets.length > 0 ? terms : null)
  const preview = useLatest(query.data)
  const give = (): unknown => call('orders add', { ...terms, yes: true })
  return (
    <Dialog
      wide
      title="Give a standing order"
      description="At a usage limit, Baton approves the relief for you and starts the successor at once."
      submit={{
        label: 'Give the order',
        disabled: targets.length === 0 ? 'Choose a successor.' : !query.data && 'Its terms are not known yet.',
        run: give,
      }}
    >
      <Rows>
        <Field row label="At a limit in">
          <Select
            value={scope}
            options={[
              ...folders.map((value) => ({ value, label: `The project of ${shortPath(value)}` })),
              { value: everywhere, label: 'Any project' },
            ]}
            onChange={setScope}
          />
        </Field>
        <Targets targets={targets} onChange={setTargets} />
        <Field row label="Successors may">
          <Select<Access | ''> value={access} options={levels} onChange={setAccess} />
        </Field>
        <Field row label="It stands">
          <Select value={duration} options={durations} onChange={setDuration} />
        </Field>
      </Rows>
      <Checkbox
        label="Hand back at the reset"
        hint="Between the successor's turns"
        checked={handBack}
        onChange={setHandBack}
      />
      {targets.length > 0 && (
        <Loaded query={{ ...query, data: preview }}>
          {({ targets, warnings, notes }) => (
            <>
              <Rows>
                {targets.map(({ label, access }) => (
                  <Row key={label} title={label} detail={`It ${access}.`} />
                ))}
              </Rows>
              {warnings.map((warning) => (
                <Notice key={warning} tone="warn">
                  {warning}
                </Notice>
              ))}
              <Notice>{notes.join(' ')}</Notice>
            </>
          )}
        </Loaded>
      )}
    </Dialog>
  )
}

export const giveOrder = (folder?: string, first?: string): void =>
  openDialog(() => <OrderDialog folder={folder} first={first} />)

/** The offer in the review of a usage limit. */
export function NextTime({ review: { successor } }: { review: ReviewView }): ReactNode {
  const give = <Button onClick={() => giveOrder(successor.cwd, successor.profile.name)}>Do this next time too</Button>
  return (
    <Notice icon={Moon} actions={give}>
      With a standing order, work goes on at a limit while you are away.
    </Notice>
  )
}
