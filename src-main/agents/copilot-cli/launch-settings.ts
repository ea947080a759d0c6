import type { SettingsTable } from '../launch-settings.ts'

const all = { allTools: ['on'], allPaths: ['on'], allUrls: ['on'] }

export const launchSettings: SettingsTable = {
  settings: {
    mode: {
      label: 'Mode',
      kind: 'one',
      flags: ['--mode'],
      choices: { plan: 'Plan', interactive: 'Interactive', autopilot: 'Autopilot' },
    },
    effort: { label: 'Effort', kind: 'one', flags: ['--reasoning-effort', '--effort'] },
    agent: { label: 'Custom agent', kind: 'one', flags: ['--agent'], restricts: true },
    allTools: { label: 'All tools allowed', kind: 'switch', flags: ['--allow-all-tools'] },
    allPaths: { label: 'All paths allowed', kind: 'switch', flags: ['--allow-all-paths'] },
    allUrls: { label: 'All URLs allowed', kind: 'switch', flags: ['--allow-all-urls'] },
    allowedTools: { label: 'Allowed tools', kind: 'many', flags: ['--allow-tool'] },
    deniedTools: { label: 'Denied tools', kind: 'many', flags: ['--deny-tool'], restricts: true },
    onlyTools: { label: 'Only these tools', kind: 'many', flags: ['--available-tools'], restricts: true },
    excludedTools: { label: 'Excluded tools', kind: 'many', flags: ['--excluded-tools'], restricts: true },
    allowedUrls: { label: 'Allowed URLs', kind: 'many', flags: ['--allow-url'] },
    deniedUrls: { label: 'Denied URLs', kind: 'many', flags: ['--deny-url'], restricts: true },
    hiddenVariables: { label: 'Hidden variables', kind: 'many', flags: ['--secret-env-vars'], restricts: true },
    serversOff: { label: 'MCP servers off', kind: 'repeated', flags: ['--disable-mcp-server'], restricts: true },
    builtInServersOff: {
      label: 'Built-in MCP servers off',
      kind: 'switch',
      flags: ['--disable-builtin-mcps'],
      restricts: true,
    },
    addedFolders: { label: 'Added folders', kind: 'repeated', flags: ['--add-dir'], isPath: true },
  },
  shorthands: {
    '--yolo': all,
    '--allow-all': all,
    '--plan': { mode: ['plan'] },
    '--autopilot': { mode: ['autopilot'] },
  },
  isServer: (words) => words.some((word) => ['--acp', '--server', '--headless'].includes(word)),
  accessOf({ mode, allTools, allowedTools }) {
    if (mode?.[0] === 'plan') return 'read'
    if (allTools?.[0]) return 'all'
    return allowedTools?.includes('write') ? 'edit' : 'ask'
  },
  forAccess: { read: { mode: ['plan'] }, ask: {}, edit: { allowedTools: ['write'] }, all },
}
