import { EyeOff } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Settings } from '../../src-main/store/settings.ts'
import {
  about,
  Button,
  call,
  desktop,
  Field,
  Loaded,
  Row,
  Rows,
  SavedInput,
  type SavedProps,
  Section,
  Select,
  Switch,
  shortPath,
  useQuery,
} from '../kit/index.ts'

const change = (changes: Partial<Settings>): Promise<Settings> => call('settings', changes)

export function General(): ReactNode {
  return (
    <Loaded query={useQuery('settings', {})}>
      {(settings) => (
        <>
          <WindowSettings {...settings} />
          <ReliefSettings {...settings} />
          <Retention {...settings} />
          <HiddenFolders {...settings} />
        </>
      )}
    </Loaded>
  )
}

function WindowSettings({ theme, startAtLogin, notify, notifyCommand }: Settings): ReactNode {
  return (
    <Section title="Window">
      <Rows>
        <Field row label="Theme">
          <Select
            value={theme}
            options={[
              { value: 'system', label: 'System' },
              { value: 'light', label: 'Light' },
              { value: 'dark', label: 'Dark' },
            ]}
            onChange={(theme) => change({ theme })}
          />
        </Field>
        <Field
          row
          label="Notify when an agent waits"
          hint="On the desktop, only while you are looking at another window."
        >
          <Select
            value={notify}
            options={[
              { value: 'all', label: 'Always' },
              { value: 'blocked', label: 'Not for a finished turn' },
              { value: 'none', label: 'Never' },
            ]}
            onChange={(notify) => change({ notify })}
          />
        </Field>
        <Field row label="Notify command" hint="Gets each limit, move, reset and waiting agent as JSON on stdin.">
          <SavedInput
            size={26}
            placeholder="None"
            disabled={!!about.demo}
            draft="notify-command"
            value={notifyCommand}
            save={(text) => change({ notifyCommand: text.trim() })}
          />
        </Field>
        <Field row label="Start at login" hint="Baton watches from the tray, as it does when you close this window.">
          <Switch checked={startAtLogin} disabled={!!about.demo} onChange={(on) => change({ startAtLogin: on })} />
        </Field>
      </Rows>
    </Section>
  )
}

function ReliefSettings({ terminal, packetSize, contextThreshold }: Settings): ReactNode {
  return (
    <Section title="Reliefs">
      <Rows>
        <Field
          row
          label="Terminal"
          hint="Where a successor opens: a command with {script} for the file to run, or “none” to copy the line yourself."
        >
          <SavedInput
            size={26}
            placeholder="This system's own"
            disabled={!!about.demo}
            draft="terminal"
            value={terminal}
            save={(text) => change({ terminal: text.trim() })}
          />
        </Field>
        <Field
          row
          label="Packet size"
          hint="The most characters that a successor is given. It never fills more than a fifth of its context."
        >
          <Amount
            unit="k"
            min={10}
            max={1000}
            value={packetSize / 1000}
            save={(thousands) => change({ packetSize: Math.round(thousands * 1000) })}
          />
        </Field>
        <Field row label="Context threshold" hint="A relief is requested this near to where the agent compacts.">
          <Amount
            unit="%"
            min={10}
            max={100}
            value={Math.round(contextThreshold * 100)}
            save={(percent) => change({ contextThreshold: percent / 100 })}
          />
        </Field>
      </Rows>
    </Section>
  )
}

function Retention({ checkpointCapBytes, syncExpiryDays }: Settings): ReactNode {
  return (
    <Section title="Retention">
      <Rows>
        <Field row label="Space for checkpoints" hint="Past this, old automatic checkpoints are thinned out.">
          <Amount
            unit="GB"
            min={0.1}
            value={checkpointCapBytes / 1e9}
            save={(size) => change({ checkpointCapBytes: Math.round(size * 1e9) })}
          />
        </Field>
        <Field row label="Keep sent checkpoints for" hint="After this they are deleted from the sync store.">
          <Amount unit="days" min={1} value={syncExpiryDays} save={(days) => change({ syncExpiryDays: days })} />
        </Field>
      </Rows>
    </Section>
  )
}

function HiddenFolders({ hiddenFolders }: Settings): ReactNode {
  async function add(): Promise<void> {
    const folder = await desktop('pickFolder', { title: 'Hide the sessions of a folder' })
    if (folder) await change({ hiddenFolders: [...new Set([...hiddenFolders, folder])] })
  }
  return (
    <Section title="Hidden folders" actions={<Button onClick={add}>Hide a folder…</Button>}>
      <Rows>
        {hiddenFolders.length === 0 && <Row title={<span className="muted">None. Every session is listed.</span>} />}
        {hiddenFolders.map((folder) => (
          <Row key={folder} icon={EyeOff} title={shortPath(folder)}>
            <Button onClick={() => change({ hiddenFolders: hiddenFolders.filter((other) => other !== folder) })}>
              Show again
            </Button>
          </Row>
        ))}
      </Rows>
    </Section>
  )
}

function Amount({ unit, value, save, ...rest }: SavedProps<number> & { unit: string }): ReactNode {
  return (
    <span className="inline muted">
      <SavedInput
        type="number"
        step="any"
        required
        value={String(value)}
        save={(text) => save(Number(text))}
        {...rest}
      />
      <span style={{ width: 30 }}>{unit}</span>
    </span>
  )
}
