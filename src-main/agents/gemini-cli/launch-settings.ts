import { type Access, ignoredRules, type SettingsTable } from '../launch-settings.ts'

const accessByMode: Record<string, Access> = { plan: 'read', default: 'ask', auto_edit: 'edit', yolo: 'all' }
const yolo = { approvalMode: ['yolo'] }

export const launchSettings: SettingsTable = {
  settings: {
    approvalMode: {
      label: 'Approval mode',
      kind: 'one',
      flags: ['--approval-mode'],
      effect: 'ranks',
      choices: { plan: 'Plan', default: 'Ask first', auto_edit: 'Accept edits', yolo: 'Accept everything' },
    },
    allowedTools: { label: 'Allowed tools', kind: 'repeated', flags: ['--allowed-tools'], effect: 'allows' },
    policies: { label: 'Policy files', kind: 'repeated', flags: ['--policy'], isPath: true },
    adminPolicies: {
      label: 'Admin policy files',
      kind: 'repeated',
      flags: ['--admin-policy'],
      isPath: true,
    },
    mcpServers: {
      label: 'Only these MCP servers',
      kind: 'many',
      flags: ['--allowed-mcp-server-names'],
      effect: 'limits',
    },
    addedFolders: {
      label: 'Added folders',
      kind: 'repeated',
      flags: ['--include-directories'],
      effect: 'allows',
      isPath: true,
    },
    sandbox: { label: 'In a sandbox', kind: 'switch', flags: ['--sandbox', '-s'], effect: 'forbids' },
    ignoredRules,
  },
  shorthands: { '--yolo': yolo, '-y': yolo },
  harmlessFlags: `-m --model -p --prompt -i --prompt-interactive -r --resume --session-id --session-file -w --worktree
    -o --output-format -d --debug --screen-reader --skip-trust`,
  hidesMode: true,
  accessOf: ({ approvalMode }) => accessByMode[approvalMode?.[0] ?? ''],
  forAccess: {
    read: { approvalMode: ['plan'] },
    ask: { approvalMode: ['default'] },
    edit: { approvalMode: ['auto_edit'] },
    all: yolo,
  },
}
