import { Search } from 'lucide-react'
import {
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
  use,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from 'react'
import type { Reason } from '../core/feature.ts'
import { useDraft } from './draft.ts'
import { useFocusPlace } from './focus.ts'
import { DialogForm, FieldForm, useForm } from './form.ts'
import { withCode } from './ticks.tsx'
import { attempt } from './toast.tsx'

interface FieldProps {
  label: string
  hint?: ReactNode
  /** The operation's input field that it fills. A refusal that names that field shows here. */
  name?: string
  /** What the page itself finds wrong with the value. */
  error?: Reason
  /** Label on the left and control on the right, as a row of `Rows` in Settings. */
  row?: boolean
  children: ReactNode
}

/** Labels one control, and says what is wrong with its value. */
export function Field({ label, hint, name, error, row, children }: FieldProps): ReactNode {
  const id = useId()
  const form = useForm()
  const { failure, setShownByField } = use(DialogForm) ?? {}
  const refused = name !== undefined && failure?.field === name && failure.message
  useLayoutEffect(() => {
    if (!refused) return
    setShownByField?.(true)
    return () => setShownByField?.(false)
  }, [refused, setShownByField])
  const message = refused || form.failure?.message || error
  return (
    <div className={row ? 'row field-row' : undefined}>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label className="field">
        <span className="field-label">
          {label}
          {hint && <small>{hint}</small>}
        </span>
        <FieldForm value={{ form, aria: message ? { 'aria-invalid': true, 'aria-describedby': id } : {} }}>
          {children}
        </FieldForm>
      </label>
      {message && (
        <p id={id} className="field-error" role="alert">
          {withCode(message)}
        </p>
      )}
    </div>
  )
}

/** For a control that saves by itself. Its failure shows by its field, or else in a toast. */
const useAttempt = (): ((work: () => unknown) => Promise<unknown>) => use(FieldForm)?.form.attempt ?? attempt

type Typed<Tag extends 'input' | 'textarea' | 'select', Value = string> = Omit<ComponentProps<Tag>, 'onChange'> & {
  onChange?(value: Value): unknown
}

export function TextInput({ onChange, ...rest }: Typed<'input'>): ReactNode {
  return (
    <input className="input" onChange={(event) => onChange?.(event.target.value)} {...use(FieldForm)?.aria} {...rest} />
  )
}

export type SavedProps<Value> = Omit<Typed<'input'>, 'value'> & {
  value: Value
  /** The key of its draft, for a field that takes more than a word. */
  draft?: string
  save(value: Value): unknown
}

/** Saves on Enter or on leaving, so that a value half typed never applies. One that is refused stays, to be mended. */
export function SavedInput({ value, draft, save, ...rest }: SavedProps<string>): ReactNode {
  const [kept, passing] = [useDraft<string | undefined>(draft ?? '', undefined), useState<string>()]
  const [typed, setTyped] = draft ? kept : passing
  const form = use(FieldForm)?.form
  const attempt = useAttempt()
  async function finish(input: HTMLInputElement): Promise<void> {
    if (typed === undefined) return
    await attempt(async () => {
      if (!input.validity.valid) throw new Error(`Not saved. ${input.validationMessage}`)
      await save(typed)
      setTyped(undefined)
    })
  }
  return (
    <>
      {draft && typed !== undefined && <small className="warn">Not saved yet</small>}
      <TextInput
        value={typed ?? value}
        onChange={setTyped}
        onBlur={({ currentTarget }) => finish(currentTarget)}
        onKeyDown={({ key, currentTarget }) => {
          if (key === 'Enter') void finish(currentTarget)
          if (key !== 'Escape') return
          setTyped(undefined)
          form?.clear()
        }}
        {...rest}
      />
    </>
  )
}

/** Grows with its text. */
export function TextArea({ onChange, ...rest }: Typed<'textarea'>): ReactNode {
  return (
    <textarea
      className="input"
      onChange={(event) => onChange?.(event.target.value)}
      {...use(FieldForm)?.aria}
      {...rest}
    />
  )
}

function toList({ key, currentTarget }: KeyboardEvent<HTMLInputElement>): void {
  if (key === 'ArrowDown' || key === 'Enter')
    currentTarget.closest('.pane')?.querySelector<HTMLElement>('.list')?.focus()
}

/** The window's Find command focuses it. */
export function SearchInput({ label, ...rest }: Typed<'input'> & { label: string }): ReactNode {
  const input = useRef<HTMLInputElement>(null)
  useFocusPlace('search', input)
  return (
    <div className="search">
      <Search />
      <TextInput ref={input} type="search" aria-label={label} placeholder={label} onKeyDown={toList} {...rest} />
    </div>
  )
}

export interface Option<Value extends string> {
  value: Value
  label: string
  hint?: ReactNode
  disabled?: boolean
}

export function Select<Value extends string>({
  options,
  onChange,
  ...rest
}: Typed<'select', Value> & { value: Value; options: Option<Value>[] }): ReactNode {
  const attempt = useAttempt()
  return (
    <select className="input" onChange={({ target }) => attempt(() => onChange?.(target.value as Value))} {...rest}>
      {options.map(({ value, label, disabled }) => (
        <option key={value} value={value} disabled={disabled}>
          {label}
        </option>
      ))}
    </select>
  )
}

/** For a setting that applies at once. It goes in a `Field`. */
export function Switch({ onChange, ...rest }: Typed<'input', boolean> & { checked: boolean }): ReactNode {
  const attempt = useAttempt()
  return (
    <input
      type="checkbox"
      className="switch"
      onChange={({ target }) => attempt(() => onChange?.(target.checked))}
      {...rest}
    />
  )
}

export function Checkbox({
  label,
  hint,
  onChange,
  ...rest
}: Typed<'input', boolean> & { label: string; hint?: ReactNode }): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" onChange={(event) => onChange?.(event.target.checked)} {...rest} />
      <span className="field-label">
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  )
}

interface RadioChoiceProps<Value extends string> {
  label: string
  value: Value
  options: Option<Value>[]
  /** Side by side instead of stacked. */
  across?: boolean
  onChange(value: Value): void
}

/** One of a few, each with a sentence on what it means. */
export function RadioChoice<Value extends string>({
  label,
  value,
  options,
  across,
  onChange,
}: RadioChoiceProps<Value>): ReactNode {
  const name = useId()
  return (
    <div className={across ? 'choice across' : 'choice'} role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} className="check">
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          <span className="field-label">
            {option.label}
            {option.hint && <small>{option.hint}</small>}
          </span>
        </label>
      ))}
    </div>
  )
}
