import { type ReactNode, useState } from 'react'
import { useProgress } from '../install/progress.tsx'
import {
  bytes,
  Checkbox,
  call,
  confirm,
  Dialog,
  desktop,
  Field,
  openDialog,
  RadioChoice,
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
    const left =
      exported.omitted.length > 0
        ? ` Left out: ${exported.omitted
            .slice(0, 3)
            .map(({ path }) => path)
            .join(', ')}${exported.omitted.length > 3 ? '…' : '.'}`
        : ''
    const secrets = exported.secrets.length > 0 ? ' It carries likely secrets.' : ''
    toast(
      `Exported ${bytes(exported.bytes)}${exported.sealed ? ', sealed' : ''}.${secrets}${left}${exported.warning ? ` ${exported.warning}` : ''}`,
      {
        action: { label: 'Show file', run: () => desktop('reveal', { path: exported.file }) },
      },
    )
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
          <Field label="The same again" hint={!passphrase.startsWith(again) && 'The two differ.'}>
            <TextInput type="password" value={again} onChange={setAgain} />
          </Field>
        </>
      )}
      {sealing === 'recipient' && (
        <Field label="Public keys" hint="One or more, with spaces between.">
          <TextInput placeholder="age1…" spellCheck={false} value={recipients} onChange={setRecipients} />
        </Field>
      )}
      <Checkbox label="Carry the subagents' files" checked={subagents} onChange={setSubagents} />
      {progress.bar}
    </Dialog>
  )
}
