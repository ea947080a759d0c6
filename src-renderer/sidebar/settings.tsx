import { PanelLeft } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import {
  agentName,
  Button,
  baseName,
  Checkbox,
  call,
  Field,
  formatCount,
  Loaded,
  Notice,
  Rows,
  SearchInput,
  Section,
  Switch,
  useQuery,
} from '../kit/index.ts'
import { change, report } from './actions.tsx'
import { LeftBehind } from './left-behind.tsx'

const mostShown = 50

const answer = async (show: boolean): Promise<void> => report(await call('sidebar answer', { show }))

function Sessions({ listed }: { listed: string[] }): ReactNode {
  const query = useQuery('sessions', { agent: 'claude-code', cached: true }, { live: false })
  const [phrase, setPhrase] = useState('')
  const [ticked, setChosen] = useState<string[]>([])
  const matching = (query.data ?? []).filter(
    ({ title, cwd, consulted }) => !consulted && `${title} ${cwd}`.toLowerCase().includes(phrase.toLowerCase()),
  )
  // What the filter hides is not acted on, though it stays ticked for when it shows again.
  const chosen = matching.flatMap(({ id }) => (ticked.includes(id) ? id : []))
  const apply = (name: 'sidebar register' | 'sidebar unregister') => () =>
    change(name, { sessions: chosen, ...(name === 'sidebar unregister' && { ownOnly: true }) }).then(() =>
      setChosen([]),
    )
  const actions = (
    <>
      <Button variant="quiet" onClick={() => setChosen(chosen.length > 0 ? [] : matching.map(({ id }) => id))}>
        {chosen.length > 0 ? 'Select none' : 'Select all'}
      </Button>
      <Button
        disabled={!chosen.some((id) => listed.includes(id)) && 'Tick a session that is in the sidebar.'}
        onClick={apply('sidebar unregister')}
      >
        Unregister
      </Button>
      <Button
        disabled={chosen.every((id) => listed.includes(id)) && 'Tick a session that is not in the sidebar.'}
        onClick={apply('sidebar register')}
      >
        Register
      </Button>
    </>
  )
  return (
    <Section title="In the Claude app" hint={chosen.length > 0 && `${chosen.length} selected`} actions={actions}>
      <div className="stack">
        <SearchInput label="Filter sessions" value={phrase} onChange={setPhrase} />
        <Loaded query={query}>
          {() =>
            matching
              .slice(0, mostShown)
              .map(({ id, title, cwd }) => (
                <Checkbox
                  key={id}
                  label={title ?? 'Untitled session'}
                  hint={`${baseName(cwd)}${listed.includes(id) ? ' · In the sidebar' : ''}`}
                  checked={chosen.includes(id)}
                  onChange={(on) => setChosen(on ? [...ticked, id] : ticked.filter((other) => other !== id))}
                />
              ))
          }
        </Loaded>
        {query.data && matching.length === 0 && <p className="muted">No Claude Code session to show.</p>}
        {matching.length > mostShown && (
          <p className="muted">And {formatCount(matching.length - mostShown, 'more session')}. Filter to find one.</p>
        )}
      </div>
    </Section>
  )
}

export function SidebarSettings(): ReactNode {
  return (
    <Loaded query={useQuery('sidebar status', {})}>
      {({ app, agents, listed, setting, checkedAgainst }) =>
        app || agents.length > 0 ? (
          <>
            <LeftBehind />
            <Rows>
              <Field
                row
                label="Show received sessions in their agent's own app"
                hint="A desktop app shows them after you quit and restart it"
              >
                <Switch checked={setting === 'yes'} onChange={answer} />
              </Field>
            </Rows>
            {agents.map((agent) => (
              <p key={agent} className="detail">
                To register or unregister a session of {agentName(agent)}, use its menu under Sessions.
              </p>
            ))}
            {app && (
              <>
                <p className="detail">
                  The Claude app's session list is undocumented. Baton follows what is known of version{' '}
                  {checkedAgainst.app}, and has not been tried against the running app.
                </p>
                <Sessions listed={listed} />
              </>
            )}
          </>
        ) : (
          <Notice icon={PanelLeft}>
            Neither the Claude desktop app nor Codex is on this machine, so there is no sidebar to add sessions to.
          </Notice>
        )
      }
    </Loaded>
  )
}

/** Shown once a received session waits for the answer, and never again after it. */
export function SidebarQuestion(): ReactNode {
  if (!useQuery('sidebar question', {}).data?.waiting) return null
  const actions = (
    <>
      <Button onClick={() => answer(false)}>No</Button>
      <Button onClick={() => answer(true)}>Show them</Button>
    </>
  )
  return (
    <Notice
      tone="accent"
      icon={PanelLeft}
      title="Show received sessions in the sidebar of their agent's own app?"
      actions={actions}
    >
      A desktop app shows them after it restarts. You can change this in Settings.
    </Notice>
  )
}
