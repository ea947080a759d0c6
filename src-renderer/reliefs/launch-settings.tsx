import { type ReactNode, useState } from 'react'
import type { ReviewView, SettingField } from '../../src-main/relief/review-view.ts'
import {
  Button,
  Checkbox,
  call,
  Dialog,
  Disclosure,
  Field,
  openDialog,
  SavedInput,
  Select,
  TextInput,
  toast,
} from '../kit/index.ts'
import type { ChoiceProps } from './successor.tsx'

const assignmentsOf = (key: string, values: string[]): string[] =>
  values.length > 0 ? values.map((value) => `${key}=${value}`) : [`${key}=`]

function SettingControl({ field, onChange }: { field: SettingField; onChange(values: string[]): void }): ReactNode {
  const { label, kind, choices, values } = field
  if (kind === 'switch') {
    return <Checkbox label={label} checked={values.length > 0} onChange={(on) => onChange(on ? ['on'] : [])} />
  }
  if (choices) {
    const options = [['', 'Its default'], ...Object.entries(choices)] as [string, string][]
    return (
      <Field label={label}>
        <Select
          value={values[0] ?? ''}
          options={options.map(([value, label]) => ({ value, label }))}
          onChange={(value) => onChange(value ? [value] : [])}
        />
      </Field>
    )
  }
  // A value may hold commas and spaces, so each has a field of its own, and an empty one adds another.
  const slots = kind === 'one' ? [values[0]] : [...values, undefined]
  return (
    <div className="field">
      <span className="field-label">{label}</span>
      {slots.map((value, index) => (
        <SavedInput
          // biome-ignore lint/suspicious/noArrayIndexKey: a field keeps the focus while its value changes
          key={index}
          aria-label={index === 0 ? label : `${label} ${index + 1}`}
          placeholder={value === '' ? 'None' : index > 0 ? 'Add another' : undefined}
          value={value ?? ''}
          save={(typed) => onChange(values.toSpliced(index, 1, ...(typed.trim() ? [typed.trim()] : [])))}
        />
      ))}
    </div>
  )
}

function SavePreset({ review: { successor, settings } }: { review: ReviewView }): ReactNode {
  const [name, setName] = useState('')
  async function save(): Promise<void> {
    const set = settings.flatMap(({ key, values }) => assignmentsOf(key, values))
    await call('presets save', { name, agent: successor.agent, set })
    toast(`Saved the preset ${name.trim()}`)
  }
  return (
    <Dialog
      title="Save as preset"
      description="Later reviews offer these launch settings under this name."
      submit={{ label: 'Save', disabled: !name.trim() && 'Give it a name.', run: save }}
    >
      <Field label="Name" name="name">
        <TextInput value={name} onChange={setName} />
      </Field>
    </Dialog>
  )
}

/** What a new successor is started with. Closed, it is one line that says so. */
export function LaunchSettingsForm({ review, choice, onChange }: ChoiceProps): ReactNode {
  if (review.settings.length === 0) return null
  function change(key: string, values: string[]): void {
    const others = (choice.set ?? []).filter((assignment) => !assignment.startsWith(`${key}=`))
    onChange({ ...choice, set: [...others, ...assignmentsOf(key, values)] })
  }
  const title = (
    <span className="truncate">
      Launch settings <span className="muted">{review.settingsText || "The agent's defaults"}</span>
    </span>
  )
  return (
    <Disclosure title={title}>
      <div className="stack">
        <div className="options">
          {review.settings.map((field) => (
            <SettingControl key={field.key} field={field} onChange={(values) => change(field.key, values)} />
          ))}
        </div>
        <div className="inline">
          <Button onClick={() => openDialog(() => <SavePreset review={review} />)}>Save as preset</Button>
          {(choice.set || choice.preset) && (
            <Button onClick={() => onChange({ ...choice, set: undefined, preset: undefined })}>As before</Button>
          )}
        </div>
      </div>
    </Disclosure>
  )
}
