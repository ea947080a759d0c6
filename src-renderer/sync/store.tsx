import { Cloud, CloudOff, FolderSync, GitBranch } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { SyncStatus } from '../../src-main/sync/status.ts'
import {
  Badge,
  Button,
  call,
  confirm,
  Dialog,
  desktop,
  Field,
  Menu,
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
import { gitTargetOf } from './git-address.ts'

export const chooseStore = (): void => openDialog(() => <ChooseStore />)

async function syncNow(): Promise<void> {
  const { faults } = await call('sync status', {})
  toast(faults[0] ?? 'Up to date')
}

async function stop(): Promise<void> {
  const description =
    'What this machine sent is taken out of the store. Your checkpoints here, and your pairings, stay.'
  if (!(await confirm({ title: 'Stop syncing?', description, label: 'Stop', danger: true }))) return
  const { cleared } = await call('sync stop', {})
  toast(cleared ? 'Sync is off' : 'Sync is off. The store could not be reached, so what was sent stays there.')
}

export function Faults({ faults }: Pick<SyncStatus, 'faults'>): ReactNode {
  return faults.map((fault) => (
    <Notice key={fault} tone="warn">
      {fault}
    </Notice>
  ))
}

const iconOf = (target: string) =>
  target.startsWith('git+') ? GitBranch : target.startsWith('s3://') ? Cloud : FolderSync

export function StoreSection({ target, oneWinner, faults }: SyncStatus): ReactNode {
  const race = oneWinner
    ? 'If several devices take one session, exactly one wins.'
    : 'If two devices take one session at once, both lines are kept and you choose.'
  return (
    <Section title="Store">
      <Rows>
        {target ? (
          <Row icon={iconOf(target)} title={shortPath(target)} detail={race}>
            {faults.length > 0 ? <Badge tone="warn">Needs attention</Badge> : <Badge tone="good">Working</Badge>}
            <Menu
              label="Store actions"
              actions={[
                { label: 'Sync now', run: syncNow },
                { label: 'Choose another store…', run: chooseStore },
                { label: 'Stop syncing…', danger: true, run: stop },
              ]}
            />
          </Row>
        ) : (
          <Row
            icon={CloudOff}
            title="Sync is off"
            detail="Sessions can travel through a git remote, a shared folder or a bucket of yours, which sees nothing readable."
          >
            <Button variant="primary" onClick={chooseStore}>
              Choose a store…
            </Button>
          </Row>
        )}
      </Rows>
    </Section>
  )
}

function ChooseStore(): ReactNode {
  const [kind, setKind] = useState<'git' | 'folder' | 's3'>('git')
  const [remote, setRemote] = useState('')
  const [folder, setFolder] = useState('')
  const [bucket, setBucket] = useState('')
  const [endpoint, setEndpoint] = useState('')
  const [region, setRegion] = useState('')
  const browse = async (): Promise<void> =>
    setFolder((await desktop('pickFolder', { title: 'Choose a folder that your machines share' })) ?? folder)
  const s3 = {
    target: `s3://${bucket.trim().replace(/^s3:\/\//i, '')}`,
    endpoint: endpoint.trim(),
    region: region.trim(),
  }
  return (
    <Dialog
      title="Choose a store"
      description="Choose the same one on each device."
      submit={{
        label: 'Use this store',
        disabled: !{ git: remote, folder, s3: bucket }[kind].trim() && 'Say where the store is.',
        run: () => call('sync use', { git: { target: gitTargetOf(remote) }, folder: { target: folder }, s3 }[kind]),
      }}
    >
      <RadioChoice<typeof kind>
        across
        label="Kind of store"
        value={kind}
        onChange={setKind}
        options={[
          { value: 'git', label: 'Git remote', hint: 'A repository that you can push to' },
          { value: 'folder', label: 'Shared folder', hint: 'Syncthing, Dropbox or a network share' },
          { value: 's3', label: 'S3 bucket', hint: 'Any S3-compatible storage' },
        ]}
      />
      {kind === 'git' && (
        <>
          <Field label="Address" hint="An empty private repository is best. Git must reach it without a question.">
            <TextInput
              value={remote}
              onChange={setRemote}
              placeholder="git@github.com:you/baton-sync.git"
              spellCheck={false}
            />
          </Field>
          <Notice>
            The host may keep the sealed data after it expires. Where it takes only branches, Baton pushes some under
            baton/, which can start CI.
          </Notice>
        </>
      )}
      {kind === 'folder' && (
        <>
          <Field label="Folder">
            <TextInput value={folder} onChange={setFolder} placeholder="~/Sync/baton" />
          </Field>
          <div>
            <Button onClick={browse}>Browse…</Button>
          </div>
        </>
      )}
      {kind === 's3' && (
        <>
          <Field label="Bucket" hint="The keys come from the AWS variables, or from ~/.aws/credentials.">
            <TextInput value={bucket} onChange={setBucket} placeholder="s3://bucket/prefix" />
          </Field>
          <Field label="Endpoint" hint="Leave it empty for AWS.">
            <TextInput value={endpoint} onChange={setEndpoint} />
          </Field>
          <Field label="Region">
            <TextInput value={region} onChange={setRegion} placeholder="us-east-1" />
          </Field>
        </>
      )}
    </Dialog>
  )
}
