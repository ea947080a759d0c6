import { BookOpen, KeyRound } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { InputOf } from '../../src-main/api/operations.ts'
import { InstallDialog } from '../install/dialog.tsx'
import { announce } from '../install/result.tsx'
import {
  Button,
  baseName,
  CallError,
  call,
  Dialog,
  desktop,
  Failure,
  Field,
  formatCount,
  Notice,
  openDialog,
  TextInput,
} from '../kit/index.ts'

type Input = InputOf<'import-typed'>

export function openImport(file: string): void {
  openDialog((close) => <ImportDialog file={file} close={close} />)
}

interface UnlockProps {
  name: string
  error: CallError
  change(changes: Partial<Input>): void
}

function Unlock({ name, error, change }: UnlockProps): ReactNode {
  const [typed, setTyped] = useState('')
  const takesPassphrase = error.code.endsWith('-passphrase')
  const refusal = !error.code.startsWith('needs-') && error.message
  async function run(): Promise<false> {
    const identity = takesPassphrase ? null : await desktop('pickFile', { title: 'Choose your age identity file' })
    if (takesPassphrase) change({ typed })
    else if (identity) change({ identity })
    return false
  }
  return (
    <Dialog
      title="This capsule is sealed"
      description={name}
      submit={{
        label: takesPassphrase ? 'Open' : 'Choose key…',
        disabled: takesPassphrase && !typed && 'Type the passphrase.',
        run,
      }}
    >
      {takesPassphrase ? (
        <Field label="Passphrase" error={refusal}>
          <TextInput type="password" autoFocus value={typed} onChange={setTyped} />
        </Field>
      ) : (
        <Notice icon={KeyRound}>It opens with the identity file of the age key that it was sealed to.</Notice>
      )}
      {refusal && !takesPassphrase && <Failure error={error} />}
    </Dialog>
  )
}

function ImportDialog({ file, close }: { file: string; close(): void }): ReactNode {
  const [keys, setKeys] = useState<Partial<Input>>({})
  async function consult(): Promise<void> {
    const consulted = await call('import-typed', { file, ...keys, consult: true, yes: true })
    if (!consulted.dryRun) announce(consulted, 'Import')
    close()
  }
  const name = baseName(file)
  const isLocked = (error: Error): error is CallError =>
    error instanceof CallError && (/-(passphrase|identity)$/.test(error.code) || error.code === 'usage')
  return (
    <InstallDialog
      workIsOptional
      title="Import a capsule"
      label="Import"
      description={`${name} · Nothing changes until you import it.`}
      name="import-typed"
      input={{ file, ...keys }}
      onFailure={(error) => isLocked(error) && <Unlock name={name} error={error} change={setKeys} />}
      more={({ omittedSubagentFiles: omitted }) =>
        omitted > 0 && <Notice>{formatCount(omitted, 'subagent file')} stayed with the sender.</Notice>
      }
      actions={({ relation }) =>
        relation === 'new' && (
          <Button icon={BookOpen} title="Read and search it without installing it" onClick={consult}>
            Consult
          </Button>
        )
      }
    />
  )
}
