import { type ReactNode, useState } from 'react'
import { Checkbox, call, confirm, Dialog, desktop, Field, TextInput, toast } from '../kit/index.ts'
import type { Whose } from './whose.ts'

export async function copyBlock(whose: Whose): Promise<void> {
  const { text } = await call('handoff export', whose, { reads: true })
  await desktop('copy', { text })
  toast('Copied. Paste it into any session.')
}

export function ExportDialog({ whose }: { whose: Whose }): ReactNode {
  const [scope, setScope] = useState('')
  const [coordinationFile, setCoordinationFile] = useState('')
  const [commit, setCommit] = useState(false)

  async function run(): Promise<void> {
    const options = { scope: scope.trim() || undefined, coordinationFile: coordinationFile.trim() || undefined, commit }
    const { files } = await call(
      'handoff export',
      { ...whose, project: true, ...options },
      { confirm: (preview) => confirm({ title: 'Write these files?', preview, label: 'Write' }) },
    )
    toast(`Wrote ${files[0]}`)
  }

  return (
    <Dialog
      title="Write the handoff into the project"
      description="A handoff, a resume prompt and a row of session-log.csv, in docs/handoffs."
      submit={{ label: 'Preview', run }}
    >
      <Field name="scope" label="Scope" hint="Goes into the files’ names. The session’s title by default">
        <TextInput value={scope} onChange={setScope} />
      </Field>
      <Field
        name="coordinationFile"
        label="Coordination file"
        hint="Optional. A file of the project that gets one line"
      >
        <TextInput value={coordinationFile} placeholder="COORDINATION.md" onChange={setCoordinationFile} />
      </Field>
      <Checkbox
        label="Commit these files"
        hint="Whatever else is staged stays as it is"
        checked={commit}
        onChange={setCommit}
      />
    </Dialog>
  )
}
