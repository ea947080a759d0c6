import { Bot, CalendarDays, Check, Folder, FolderSearch, ListFilter, type LucideIcon, X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AgentId } from '../../src-main/agents/agent.ts'
import type { Session } from '../../src-main/catalog/session.ts'
import { type Action, about, agentName, Button, baseName, IconButton, Menu, openDialog } from '../kit/index.ts'
import { ProjectPicker } from './projects.tsx'

/** Narrows both the list and a search. */
export interface FilterChoice {
  agent?: AgentId
  /** Any folder of it. */
  project?: string
  since?: string
}

const periods: Record<string, string> = { '24h': 'Last 24 hours', '7d': 'Last 7 days', '30d': 'Last 30 days' }
const recentProjects = 4

interface Props {
  sessions: Session[]
  filter: FilterChoice
  onFilter(filter: FilterChoice): void
}

export function FilterMenu({ sessions, filter, onFilter }: Props): ReactNode {
  const { agent, project, since } = filter
  const chosen = [project && baseName(project), agent && agentName(agent), since && periods[since]].filter(Boolean)
  const option = (name: keyof FilterChoice, value: string, label: string, icon: LucideIcon): Action => ({
    label,
    icon: filter[name] === value ? Check : icon,
    run: () => onFilter({ ...filter, [name]: filter[name] === value ? undefined : value }),
  })
  function pickProject(): void {
    openDialog((close) => (
      <ProjectPicker
        onPick={(root) => {
          close()
          onFilter({ ...filter, project: root })
        }}
      />
    ))
  }
  const folders = new Map(sessions.flatMap(({ cwd }) => (cwd ? [[baseName(cwd), cwd] as const] : [])))
  const options = [
    ...[...folders].slice(0, recentProjects).map(([name, cwd]) => option('project', cwd, `In ${name}`, Folder)),
    { label: 'In another project…', icon: FolderSearch, run: pickProject },
    ...about.agents.map(({ id, name }) => option('agent', id, `Only ${name}`, Bot)),
    ...Object.entries(periods).map(([age, label]) => option('since', age, label, CalendarDays)),
  ]
  return (
    <>
      {chosen.length > 0 && (
        <Button icon={X} title="Show all sessions" onClick={() => onFilter({})}>
          <span className="truncate filter">{chosen.join(', ')}</span>
        </Button>
      )}
      <Menu label="Filter" actions={options}>
        <IconButton icon={ListFilter} label="Filter" />
      </Menu>
    </>
  )
}
