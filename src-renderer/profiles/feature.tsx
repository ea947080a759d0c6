import { FolderCog, Plus, SlidersHorizontal, SquareTerminal, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { AgentId } from '../../src-main/agents/agent.ts'
import type { ProfileRow } from '../../src-main/setup/profile-list.ts'
import {
  about,
  agentName,
  Button,
  call,
  confirm,
  Dialog,
  desktop,
  type Feature,
  Field,
  IconButton,
  Loaded,
  navigate,
  openDialog,
  Row,
  Rows,
  roomText,
  Section,
  Select,
  shortPath,
  TextInput,
  toast,
  useDraft,
  useQuery,
} from '../kit/index.ts'

function ProfileDialog({ profile }: { profile?: ProfileRow }): ReactNode {
  const [agent, setAgent] = useState(profile?.agent ?? (about.agents[0]?.id as AgentId))
  const [folder, setFolder] = useState(profile?.folder ?? '')
  const [name, setName] = useState(profile?.name ?? '')
  async function save(): Promise<void> {
    await call('profiles add', { agent, folder: folder.trim(), name: name.trim() || undefined })
    const setUp = { label: 'Set it up', run: () => navigate({ screen: 'settings', id: 'agents' }) }
    if (!profile) toast('Added the profile', { action: setUp })
  }
  const pick = async (): Promise<void> =>
    setFolder((await desktop('pickFolder', { title: 'The config folder' })) ?? folder)
  return (
    <Dialog
      title={profile ? 'Rename the profile' : 'Add a profile'}
      submit={{ label: profile ? 'Rename' : 'Add', disabled: !folder.trim() && 'It needs a folder.', run: save }}
      actions={!profile && <Button onClick={pick}>Choose a folder</Button>}
    >
      {!profile && (
        <>
          <Field label="Agent">
            <Select
              value={agent}
              options={about.agents.map(({ id, name }) => ({ value: id, label: name }))}
              onChange={(id) => setAgent(id as AgentId)}
            />
          </Field>
          <Field label="Config folder" name="folder">
            <TextInput value={folder} onChange={setFolder} />
          </Field>
        </>
      )}
      <Field label="Name" name="name">
        <TextInput value={name} placeholder="The folder's" onChange={setName} />
      </Field>
    </Dialog>
  )
}

function CommandDialog(): ReactNode {
  const [name, setName] = useState('')
  const [command, setCommand] = useDraft('profile-command', '')
  const save = () => call('profiles add-command', { name: name.trim(), command }).then(() => setCommand())
  return (
    <Dialog
      title="Add a command"
      description="Any program that takes a prompt can be a successor. Baton cannot watch it."
      submit={{ label: 'Add', disabled: (!name.trim() || !command.trim()) && 'Give a name and a command.', run: save }}
    >
      <Field label="Name" name="name">
        <TextInput value={name} placeholder="cursor" onChange={setName} />
      </Field>
      <Field label="Command" name="command">
        <TextInput value={command} placeholder="cursor-agent {prompt}" onChange={setCommand} />
      </Field>
    </Dialog>
  )
}

async function removeProfile({ name, command }: ProfileRow): Promise<void> {
  const description = command
    ? 'Baton no longer offers it as a successor.'
    : 'Baton takes its entries out of the folder and no longer lists its sessions. They stay where they are.'
  if (await confirm({ title: `Remove the profile ${name}?`, description, label: 'Remove' }))
    await call('profiles remove', { name })
}

function Presets(): ReactNode {
  const presets = useQuery('presets', {}).data ?? []
  async function remove(name: string): Promise<void> {
    const { agent, settings } = await call('presets remove', { name })
    const set = Object.entries(settings).flatMap(([key, values]) => values.map((value) => `${key}=${value}`))
    toast(`Removed the preset ${name}`, { undo: () => call('presets save', { name, agent, set }) })
  }
  return (
    <Section title="Presets" hint={presets.length === 0 && "None. Save one under a review's launch settings"}>
      {presets.length > 0 && (
        <Rows>
          {presets.map(({ name, agent, text }) => (
            <Row
              key={name}
              icon={SlidersHorizontal}
              title={name}
              detail={`${agentName(agent)} · ${text || 'Its defaults'}`}
            >
              <IconButton icon={Trash2} label={`Remove the preset ${name}`} onClick={() => remove(name)} />
            </Row>
          ))}
        </Rows>
      )}
    </Section>
  )
}

function Profiles(): ReactNode {
  const add = (
    <>
      <Button onClick={() => openDialog(() => <CommandDialog />)}>Add a command</Button>
      <Button icon={Plus} onClick={() => openDialog(() => <ProfileDialog />)}>
        Add a profile
      </Button>
    </>
  )
  return (
    <>
      <p className="muted">
        A profile is one config folder of an agent, with its own sessions and sign-in. Baton lists the sessions of all
        of them, and offers each as a successor. It never reads a credential.
      </p>
      <Section title="Config folders and commands" actions={add}>
        <Loaded query={useQuery('profiles', { cached: true })}>
          {(profiles) => (
            <Rows>
              {profiles.map((profile) => (
                <Row
                  key={profile.name}
                  icon={profile.command ? SquareTerminal : FolderCog}
                  title={profile.name}
                  detail={profile.command ?? `${agentName(profile.agent)} · ${shortPath(profile.folder ?? '')}`}
                >
                  <span className="muted">{roomText(profile)}</span>
                  {!profile.command && (
                    <Button variant="quiet" onClick={() => openDialog(() => <ProfileDialog profile={profile} />)}>
                      Rename
                    </Button>
                  )}
                  {!profile.current && (
                    <IconButton
                      icon={Trash2}
                      label={`Remove the profile ${profile.name}`}
                      onClick={() => removeProfile(profile)}
                    />
                  )}
                </Row>
              ))}
              {profiles.length === 0 && <Row title={<span className="muted">No agent has been run here yet.</span>} />}
            </Rows>
          )}
        </Loaded>
      </Section>
      <Presets />
    </>
  )
}

export const feature: Feature = {
  settingsSections: [{ id: 'profiles', title: 'Profiles', icon: FolderCog, order: 15, Component: Profiles }],
}
