import { FileMinus, KeyRound } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ResultOf } from '../../src-main/api/operations.ts'
import { useProgress } from '../install/progress.tsx'
import {
  ActionButton,
  bytes,
  Checkbox,
  call,
  confirm,
  Dialog,
  desktop,
  Field,
  Notice,
  openDialog,
  RadioChoice,
  Row,
  Rows,
  Section,
  shortPath,
  TextInput,
  toast,
} from '../kit/index.ts'

/** A session or a checkpoint. */
interface Exportable {
  id: string
  agent: string
  title: string | null
}

type Sealing = 'passphrase' | 'recipient' | 'none' | 'switchboard'

export function openExport(subject: Exportable): void {
  openDialog(() => <ExportDialog subject={subject} />)
}

function fileNameOf({ id, title }: Exportable, sealing: Sealing): string {
  if (sealing === 'switchboard') return `session-${id.slice(0, 8)}.capsule.json`
  const words = title?.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
  // A sealed file's name should not give away what is in it.
  return `${sealing === 'none' && words.length > 0 ? words.slice(0, 6).join('-').slice(0, 60) : id.slice(0, 8)}.baton`
}

/** What the person must know about the file stays until they have read it. */
function report({ file, bytes: size, sealed, secrets, leftOut, warning }: ResultOf<'export'>): void {
  const title = `Exported ${bytes(size)}${sealed ? ', sealed' : ''}`
  const show = { label: 'Show file', run: () => desktop('reveal', { path: file }) }
  if (leftOut.length + secrets.length === 0 && !warning) {
    toast(title, { action: show })
    return
  }
  openDialog(() => (
    <Dialog title={title} description={shortPath(file)} actions={<ActionButton action={show} />}>
      {warning && <Notice tone="warn">{warning}</Notice>}
      {secrets.length > 0 && (
        <Section title="Likely secrets in it">
          <Rows>
            {secrets.map(({ path, kind }) => (
              <Row key={path + kind} icon={KeyRound} tone="warn" title={path} detail={kind} />
            ))}
          </Rows>
        </Section>
      )}
      {leftOut.length > 0 && (
        <Section title="Left out" hint={leftOut.length}>
          <Rows limit={200}>
            {leftOut.map(({ path, why }) => (
              <Row key={path} icon={FileMinus} title={path} detail={why} />
            ))}
          </Rows>
        </Section>
      )}
    </Dialog>
  ))
}

function ExportDialog({ subject }: { subject: Exportable }): ReactNode {
  const [sealing, setSealing] = useState<Sealing>('none')
  const [passphrase, setPassphrase] = useState('')
  const [again, setAgain] = useState('')
  const [recipients, setRecipients] = useState('')
  const [subagents, setSubagents] = useState(true)
  const progress = useProgress()
  const recipient = recipients.split(/[\s,]+/).filter(Boolean)
  const ready =
    sealing === 'passphrase'
      ? passphrase !== '' && passphrase === again
      : sealing !== 'recipient' || recipient.length > 0

  async function run(): Promise<boolean> {
    const output = await desktop('saveFile', { title: 'Export a capsule', defaultPath: fileNameOf(subject, sealing) })
    if (!output) return false
    const input = {
      session: subject.id,
      output,
      subagents,
      ...(sealing === 'switchboard' && { format: sealing }),
      ...(sealing === 'passphrase' && { typed: passphrase }),
      ...(sealing === 'recipient' && { recipient }),
    }
    const ask = (preview: string): Promise<boolean> =>
      confirm({ title: 'Export it anyway?', preview, label: 'Export anyway' })
    const exported = await progress.during((options) => call('export-typed', input, { ...options, confirm: ask }))
    report(exported)
    return true
  }

  return (
    <Dialog
      title="Export a capsule"
      description={`${subject.title ?? 'This session'}, with its notes, claims and uncommitted work, in one file.`}
      submit={{
        label: 'Export…',
        disabled: !ready && (sealing === 'passphrase' ? 'Type the same passphrase twice.' : 'Name a recipient.'),
        run,
      }}
    >
      <span className="field-label">Who can open it</span>
      <RadioChoice<Sealing>
        label="Who can open it"
        value={sealing}
        onChange={setSealing}
        options={[
          { value: 'none', label: 'Anyone with the file', hint: 'You are asked first if it carries likely secrets.' },
          {
            value: 'passphrase',
            label: 'Anyone with a passphrase',
            hint: 'Without it, the capsule cannot be recovered.',
          },
          { value: 'recipient', label: 'The holder of an age key' },
          {
            value: 'switchboard',
            label: 'Someone who uses Switchboard',
            hint: 'Only a Claude Code conversation and its side files, and never sealed.',
            disabled: subject.agent !== 'claude-code',
          },
        ]}
      />
      {sealing === 'passphrase' && (
        <>
          <Field label="Passphrase">
            <TextInput type="password" value={passphrase} onChange={setPassphrase} />
          </Field>
          <Field label="The same again" error={!passphrase.startsWith(again) && 'The two differ.'}>
            <TextInput type="password" value={again} onChange={setAgain} />
          </Field>
        </>
      )}
      {sealing === 'recipient' && (
        <Field label="Public keys" name="recipient" hint="One or more, with spaces between.">
          <TextInput placeholder="age1…" spellCheck={false} value={recipients} onChange={setRecipients} />
        </Field>
      )}
      <Checkbox label="Carry the subagents' files" checked={subagents} onChange={setSubagents} />
      {progress.bar}
    </Dialog>
  )
}
