import type { Access, SettingsTable } from '../launch-settings.ts'

const accessByMode: Record<string, Access> = { plan: 'read', default: 'ask', auto_edit: 'edit', yolo: 'all' }
const yolo = { approvalMode: ['yolo'] }

export const launchSettings: SettingsTable = {
  settings: {
    approvalMode: {
      label: 'Approval mode',
      kind: 'one',
      flags: ['--approval-mode'],
      choices: { plan: 'Plan', default: 'Ask first', auto_edit: 'Accept edits', yolo: 'Accept everything' },
    },
    allowedTools: { label: 'Allowed tools', kind: 'repeated', flags: ['--allowed-tools'] },
    policies: { label: 'Policy files', kind: 'repeated', flags: ['--policy'], restricts: true, isPath: true },
    adminPolicies: {
      label: 'Admin policy files',
      kind: 'repeated',
      flags: ['--admin-policy'],
      restricts: true,
      isPath: true,
    },
    mcpServers: {
      label: 'Only these MCP servers',
      kind: 'many',
      flags: ['--allowed-mcp-server-names'],
      restricts: true,
    },
    addedFolders: { label: 'Added folders', kind: 'repeated', flags: ['--include-directories'], isPath: true },
    sandbox: { label: 'In a sandbox', kind: 'switch', flags: ['--sandbox', '-s'], restricts: true },
  },
  shorthands: { '--yolo': yolo, '-y': yolo },
  accessOf: ({ approvalMode }) => accessByMode[approvalMode?.[0] ?? ''],
  forAccess: {
    read: { approvalMode: ['plan'] },
    ask: { approvalMode: ['default'] },
    edit: { approvalMode: ['auto_edit'] },
    all: yolo,
  },
}
