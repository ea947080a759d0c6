import { type ReactNode, useState } from 'react'
import type { ResultOf } from '../../src-main/api/operations.ts'
import {
  Badge,
  Button,
  Checkbox,
  call,
  Dialog,
  dateTime,
  desktop,
  Loaded,
  Notice,
  openDialog,
  Row,
  Rows,
  type Tone,
  toast,
  useQuery,
} from '../kit/index.ts'
import { type Listed, titleOf } from './words.ts'
import { LeftOutList } from './work.tsx'

type Preview = ResultOf<'restore'>

const steps: Record<NonNullable<Preview['work']>['plan']['steps'][number]['action'], [string, Tone]> = {
  create: ['Create', 'good'],
  replace: ['Replace', 'warn'],
  delete: ['Delete', 'bad'],
  stage: ['Index only', 'neutral'],
}

function Changes({ preview: { refusal, conversation, work } }: { preview: Preview }): ReactNode {
  if (refusal) return <Notice tone="warn">{refusal}</Notice>
  const all = work?.plan.steps ?? []
  return (
    <>
      <Notice tone={work?.plan.blocked ? 'warn' : 'neutral'}>
        {work?.summary} {conversation}
      </Notice>
      {all.length > 0 && (
        <Rows limit={12}>
          {all.map(({ path, action }) => (
            <Row key={path} title={<span className="mono">{path}</span>}>
              <Badge tone={steps[action][1]}>{steps[action][0]}</Badge>
            </Row>
          ))}
        </Rows>
      )}
      <LeftOutList title="Not restored" paths={work?.leftOut ?? []} />
    </>
  )
}

export async function undoRestore(restore: string): Promise<void> {
  const { text } = await call('restore undo', { restore })
  if (text) openDialog(() => <Dialog title="The restore is undone" description={text} />)
  else toast('The restore is undone.')
}

function RestoreDialog({ checkpoint }: { checkpoint: Listed }): ReactNode {
  const [all, setAll] = useState(false)
  const [cwd, setCwd] = useState<string>()
  const input = { checkpoint: checkpoint.id, all, cwd }
  const preview = useQuery('restore', { ...input, dryRun: true }, { live: false })

  async function run(): Promise<void> {
    const { id } = await call('restore', { ...input, yes: true })
    toast(id ? 'Restored.' : 'There was nothing to restore.', id ? { undo: () => undoRestore(id) } : {})
  }

  return (
    <Dialog
      wide
      title="Restore this checkpoint"
      description={`${titleOf(checkpoint)}, as it was on ${dateTime(checkpoint.takenAt)}. You can undo this for 14 days.`}
      submit={{ label: 'Restore', run, disabled: !preview.data || preview.data.nothingToDo || !!preview.data.refusal }}
      actions={
        <Button onClick={async () => setCwd((await desktop('pickFolder', { title: 'Restore into' })) ?? cwd)}>
          Another folder…
        </Button>
      }
    >
      <Loaded query={preview} label="Comparing with the folder…">
        {(data) => <Changes preview={data} />}
      </Loaded>
      {checkpoint.origin === null && (
        <Checkbox
          label="Every path"
          hint="Also files that you or other sessions changed"
          checked={all}
          onChange={setAll}
        />
      )}
    </Dialog>
  )
}

export const openRestore = (checkpoint: Listed): void => openDialog(() => <RestoreDialog checkpoint={checkpoint} />)
