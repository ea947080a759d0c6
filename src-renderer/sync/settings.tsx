import { FolderGit2, X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { SyncStatus } from '../../src-main/sync/status.ts'
import {
  Button,
  call,
  desktop,
  IconButton,
  Loaded,
  Row,
  Rows,
  Section,
  Select,
  shortPath,
  toast,
  useQuery,
} from '../kit/index.ts'
import { Devices } from './devices.tsx'
import { SentSection } from './sent.tsx'
import { Faults, StoreSection } from './store.tsx'

export function SyncSettings(): ReactNode {
  return (
    <Loaded query={useQuery('sync status', { poll: false })}>
      {(status) => (
        <>
          <Faults faults={status.faults} />
          <StoreSection {...status} />
          <Devices {...status} />
          <Projects {...status} />
          <SentSection {...status} />
        </>
      )}
    </Loaded>
  )
}

function Projects({ projects }: SyncStatus): ReactNode {
  async function add(): Promise<void> {
    const folder = await desktop('pickFolder', { title: 'Choose a project to sync' })
    if (folder) await call('sync on', { folder })
  }
  async function turnOff({ folder, name, install }: SyncStatus['projects'][number]): Promise<void> {
    const { withdrawn } = await call('sync off', { folder })
    toast(`${name} is no longer sent${withdrawn > 0 ? ', and its queue is withdrawn' : ''}`, {
      undo: () => call('sync on', { folder, install }),
    })
  }
  return (
    <Section title="Projects" actions={<Button onClick={add}>Turn on a project…</Button>}>
      <Rows>
        {projects.length === 0 && (
          <Row title={<span className="muted">None. A session leaves this machine only when you send it.</span>} />
        )}
        {projects.map((project) => (
          <Row key={project.folder} icon={FolderGit2} title={project.name} detail={shortPath(project.folder)}>
            <Select
              aria-label={`What arrives for ${project.name}`}
              value={project.install ? 'install' : 'ask'}
              options={[
                { value: 'ask', label: 'Ask before installing' },
                { value: 'install', label: 'Install automatically' },
              ]}
              onChange={(choice) => call('sync on', { folder: project.folder, install: choice === 'install' })}
            />
            <IconButton icon={X} label={`Turn off ${project.name}`} onClick={() => turnOff(project)} />
          </Row>
        ))}
      </Rows>
    </Section>
  )
}
