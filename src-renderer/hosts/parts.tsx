import { type ReactNode, useId } from 'react'
import type { MovedSession } from '../../src-main/api/hosts.ts'
import type { RequestOptions } from '../core/request.ts'
import { useProgress } from '../install/progress.tsx'
import {
  Checkbox,
  Code,
  CopyLine,
  confirm,
  Dialog,
  Field,
  Notice,
  openDialog,
  TextInput,
  toast,
  useQuery,
} from '../kit/index.ts'

export const useHosts = (): string[] => useQuery('hosts', {}, { live: false }).data ?? []

interface Typed<Value> {
  value: Value
  onChange(value: Value): void
}

export function HostField({ value, onChange }: Typed<string>): ReactNode {
  const list = useId()
  return (
    <Field name="host" label="Host" hint="As you would give it to ssh. Baton must be installed there.">
      <TextInput
        autoFocus={!value}
        list={list}
        placeholder="devbox, or me@example.com"
        value={value}
        onChange={onChange}
      />
      <datalist id={list}>
        {useHosts().map((host) => (
          <option key={host} value={host} />
        ))}
      </datalist>
    </Field>
  )
}

export function SettingsChoice({ value, onChange }: Typed<boolean>): ReactNode {
  return (
    <Checkbox
      label="Write its uncommitted agent settings and hooks too"
      hint="They can run commands"
      checked={value}
      onChange={onChange}
    />
  )
}

interface Move {
  bar: ReactNode
  /** Runs a move, whose one question has this title and button. Closing the dialog cancels it. */
  move<T>(title: string, label: string, work: (options: RequestOptions) => Promise<T>): Promise<T>
}

export function useMove(): Move {
  const { bar, during } = useProgress()
  const move: Move['move'] = (title, label, work) =>
    during(async (options) => {
      let agreed = false
      async function ask(preview: string): Promise<boolean> {
        const answer = await confirm({ title, label, preview, description: 'Nothing changes until you agree.' })
        agreed ||= answer
        return answer
      }
      return work({ ...options, confirm: ask }).catch((error) => {
        // The dialog is gone, and the move may be half done.
        if (agreed && options.signal?.aborted) toast(error.message)
        throw error
      })
    })
  return { bar, move }
}

export function showMoved(title: string, { text, line, opened, reason, warning, isRunning }: MovedSession): void {
  const description = isRunning ? 'It is running already.' : opened ? 'It was opened in a terminal.' : reason
  openDialog(() => (
    <Dialog wide title={title} description={description}>
      {warning && <Notice tone="warn">{warning}</Notice>}
      <Code label="What was done">{text}</Code>
      {line && !opened && <CopyLine label="Launch line" text={line} />}
    </Dialog>
  ))
}
