import { Copy, EyeOff, FileDiff, FolderOpen, ListFilter, Play, ScrollText } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import { features } from '../core/feature.ts'
import { reportResumed } from '../install/launched.tsx'
import {
  type Action,
  ActionButton,
  Badge,
  baseName,
  CallError,
  call,
  desktop,
  Menu,
  navigate,
  Pane,
  type SessionTab,
  Tabs,
  toast,
  useOffer,
  useQuery,
  useRoute,
} from '../kit/index.ts'
import { handOver } from '../reliefs/hand-over.ts'
import { BriefPage } from './brief.tsx'
import { ChangesView } from './changes.tsx'
import type { FilterChoice } from './filter.tsx'
import { askForNewFolder } from './keeping.tsx'
import { statuses } from './marks.tsx'
import { isOpen, markOf } from './running.ts'
import { TranscriptView } from './transcript.tsx'

async function resume({ id, agent, cwd }: Session): Promise<void> {
  const launched = await call('resume', { session: id }).catch(async (error) => {
    if (!(error instanceof CallError && error.code === 'no-folder')) throw error
    return (await askForNewFolder(cwd)) ? call('resume', { session: id }) : undefined
  })
  if (launched) reportResumed(agent, launched)
}

async function hide(folder: string): Promise<void> {
  const { hiddenFolders } = await call('settings', {})
  await call('settings', { hiddenFolders: [...new Set([...hiddenFolders, folder])] })
  toast(`Hid the sessions in ${baseName(folder)}`, { undo: () => call('settings', { hiddenFolders }) })
}

async function copy(what: string, text: string): Promise<void> {
  await desktop('copy', { text })
  toast(`Copied the ${what}`)
}

export function SessionPane({
  session,
  onFilter,
}: {
  session: Session
  onFilter(filter: FilterChoice): void
}): ReactNode {
  const { id, title, status, cwd, file, consulted, kept } = session
  const { tab = 'brief', at, file: changed } = useRoute('sessions')
  const instance = useQuery('status', { around: id }).data?.instances.findLast((instance) => instance.session === id)
  const running = isOpen(session)
  const mark = markOf(session) ?? statuses[status]
  const replaced = instance?.state === 'replaced'
  const main = !consulted && !(replaced && instance.fenced) && handOver(id, instance?.relief)
  const actions: Action[] = [
    {
      label: 'Resume',
      icon: Play,
      shortcut: 'R',
      disabled: running
        ? 'It is running already.'
        : consulted && !kept && 'It is here only to be read. Import it first.',
      run: () => resume(session),
    },
    // biome-ignore lint/correctness/useHookAtTopLevel: the features never change, so neither does the order
    ...features.flatMap((feature) => feature.useSessionActions?.(session) ?? []),
    {
      label: 'Copy the brief',
      icon: Copy,
      run: async () => copy('brief', (await call('brief', { session: id })).text),
    },
    { label: "Copy the session's id", icon: Copy, run: () => copy('id', id) },
    { label: 'Show the transcript file', icon: FolderOpen, run: () => desktop('reveal', { path: file }) },
    { label: `List only ${baseName(cwd)}`, icon: ListFilter, run: () => onFilter({ project: cwd }) },
    { label: `Hide ${baseName(cwd)}`, icon: EyeOff, run: () => hide(cwd) },
  ].sort((a: Action, b: Action) => Number(a.danger ?? false) - Number(b.danger ?? false))
  const show = (tab: SessionTab): void =>
    navigate({ screen: 'sessions', id, tab, at, file: changed }, { replace: true })
  const other = tab === 'brief' ? 'transcript' : 'brief'
  useOffer(title ?? 'Session', [
    main,
    ...actions,
    { label: `Show the ${other}`, icon: ScrollText, shortcut: 'T', run: () => show(other) },
    tab !== 'changes' && { label: 'Show the changes', icon: FileDiff, shortcut: 'D', run: () => show('changes') },
  ])

  return (
    <Pane
      title={
        <span className="inline">
          <span className="truncate">{title ?? 'Untitled'}</span>
          <Badge tone={mark.tone}>{mark.label}</Badge>
          {kept && <Badge>Kept by Baton</Badge>}
          {replaced && <Badge>Replaced</Badge>}
        </span>
      }
      actions={
        <>
          <Menu label="More actions" actions={actions.filter(({ shortcut }) => !shortcut)} />
          {main && <ActionButton variant="primary" action={main} />}
        </>
      }
    >
      <Tabs
        label="Session"
        value={tab}
        onChange={show}
        tabs={[
          { value: 'brief', label: 'Brief', content: <BriefPage session={session} instance={instance} /> },
          { value: 'transcript', label: 'Transcript', content: <TranscriptView session={session} at={at} /> },
          { value: 'changes', label: 'Changes', content: <ChangesView session={session} file={changed} /> },
        ]}
      >
        {actions.map(
          (action) => action.shortcut && <ActionButton key={action.label} variant="quiet" action={action} />,
        )}
      </Tabs>
    </Pane>
  )
}
