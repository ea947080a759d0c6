import { Folder } from 'lucide-react'
import type { ReactNode } from 'react'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { Button, Checkbox, desktop, Field, SavedInput, Section, Select, shortPath, useQuery } from '../kit/index.ts'
import { LaunchSettingsForm } from './launch-settings.tsx'
import type { ChoiceProps } from './successor.tsx'

const accessLabels = {
  inherited: 'As before, or less',
  read: 'Only plans',
  ask: 'Asks before any change',
  edit: 'Edits without asking',
  all: 'Does anything without asking',
}
const accessOptions = Object.entries(accessLabels).map(([value, label]) => ({ value, label }))

export function ContinueAtOnce({ choice, onChange }: Pick<ChoiceProps, 'choice' | 'onChange'>): ReactNode {
  return (
    <Checkbox
      label="Continue at once"
      title="Otherwise it says what it understood, and waits for you"
      checked={choice.continue ?? false}
      onChange={(atOnce) => onChange({ ...choice, continue: atOnce })}
    />
  )
}

/** In a group, each request keeps its own default until the person chooses. */
function SessionFields({ review, choice, several, onChange }: ChoiceProps): ReactNode {
  const { successor, options, carry, projectAccess } = review
  const set = (changes: SuccessorChoice): void => onChange({ ...choice, ...changes })
  const presets = useQuery('presets', {}).data?.filter(({ agent }) => agent === successor.agent) ?? []
  const access = choice.access ?? successor.access ?? 'inherited'
  return (
    <>
      <Field label="Model">
        <SavedInput
          placeholder="Its default"
          value={choice.model ?? (several ? '' : (successor.model ?? ''))}
          save={(model) => set({ model: model.trim() || (several ? undefined : '') })}
        />
      </Field>
      <Field label="It gets">
        <Select<NonNullable<SuccessorChoice['carry']> | ''>
          value={choice.carry ?? (several ? '' : carry)}
          options={[
            ...(several ? [{ value: '', label: 'As much as suits each' } as const] : []),
            ...(options.whole ? [{ value: 'whole', label: 'The whole session' } as const] : []),
            { value: 'packet', label: 'The conversation' },
            { value: 'words', label: 'Only your words' },
          ]}
          onChange={(next) => set({ carry: next || undefined, leaveOut: undefined })}
        />
      </Field>
      <div className="field">
        <Field label="Access">
          <Select
            value={access}
            options={accessOptions}
            onChange={(next) => set({ access: next as typeof access, preset: undefined, set: undefined })}
          />
        </Field>
        {choice.access && access !== (projectAccess ?? 'inherited') && (
          <Checkbox
            label="Remember for this project"
            checked={choice.forProject ?? false}
            onChange={(forProject) => set({ forProject })}
          />
        )}
      </div>
      {presets.length > 0 && (choice.profile || !several) && (
        <Field label="Preset">
          <Select
            value={choice.preset ?? ''}
            options={[{ value: '', label: 'None' }, ...presets.map(({ name }) => ({ value: name, label: name }))]}
            onChange={(name) =>
              set({ preset: name || undefined, set: undefined, access: undefined, forProject: undefined })
            }
          />
        </Field>
      )}
    </>
  )
}

export async function pickFolder({ review, choice, onChange }: ChoiceProps): Promise<void> {
  const cwd = await desktop('pickFolder', { title: "The successor's folder", defaultPath: review.successor.cwd })
  if (cwd) onChange({ ...choice, cwd })
}

/** How a new session starts. Folded, it says what that session may do unasked. */
export function Options(props: ChoiceProps): ReactNode {
  const { review, several } = props
  const { route, cwd, model, command } = review.successor
  if (route !== 'new' || (several && command)) return null
  const mayDo = review.access ? accessLabels[review.access] : 'Its own settings say what it may do'

  const hint = command ? (
    <code>{command}</code>
  ) : (
    <>
      <span className={review.access === 'all' ? 'warn' : undefined}>{mayDo}</span>
      {model && ` · ${model}`}
    </>
  )
  return (
    <Section folded title="Options" hint={several ? 'Model and access, for all of them' : hint}>
      <div className="options">
        {!command && <SessionFields {...props} />}
        {!several && (
          <div className="field">
            <span className="field-label">Folder</span>
            <Button icon={Folder} title="Choose another folder" onClick={() => pickFolder(props)}>
              <span className="truncate">{shortPath(cwd)}</span>
            </Button>
          </div>
        )}
      </div>
      {!several && review.warnings.map(({ remark, plain }) => remark && <small key={plain}>{plain}</small>)}
      {!several && <LaunchSettingsForm {...props} />}
    </Section>
  )
}
