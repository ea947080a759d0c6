import type { SettingsTable } from '../launch-settings.ts'

const asks = { allTools: [], allPaths: [], allUrls: [], mode: ['interactive'], ignoresAllowAll: ['on'] }
const all = { allTools: ['on'], allPaths: ['on'], allUrls: ['on'] }

export const launchSettings: SettingsTable = {
  settings: {
    mode: {
      label: 'Mode',
      kind: 'one',
      flags: ['--mode'],
      effect: 'ranks',
      choices: { plan: 'Plan', interactive: 'Interactive', autopilot: 'Autopilot' },
    },
    effort: { label: 'Effort', kind: 'one', flags: ['--reasoning-effort', '--effort'], effect: 'none' },
    agent: { label: 'Custom agent', kind: 'one', flags: ['--agent'] },
    allTools: { label: 'All tools allowed', kind: 'switch', flags: ['--allow-all-tools'], effect: 'allows' },
    allPaths: { label: 'All paths allowed', kind: 'switch', flags: ['--allow-all-paths'], effect: 'allows' },
    allUrls: { label: 'All URLs allowed', kind: 'switch', flags: ['--allow-all-urls'], effect: 'allows' },
    allowedTools: { label: 'Allowed tools', kind: 'many', flags: ['--allow-tool'], effect: 'allows' },
    deniedTools: { label: 'Denied tools', kind: 'many', flags: ['--deny-tool'], effect: 'forbids' },
    onlyTools: { label: 'Only these tools', kind: 'many', flags: ['--available-tools'], effect: 'limits' },
    excludedTools: { label: 'Excluded tools', kind: 'many', flags: ['--excluded-tools'], effect: 'forbids' },
    allowedUrls: { label: 'Allowed URLs', kind: 'many', flags: ['--allow-url'], effect: 'allows' },
    deniedUrls: { label: 'Denied URLs', kind: 'many', flags: ['--deny-url'], effect: 'forbids' },
    hiddenVariables: { label: 'Hidden variables', kind: 'many', flags: ['--secret-env-vars'], effect: 'forbids' },
    serversOff: { label: 'MCP servers off', kind: 'repeated', flags: ['--disable-mcp-server'], effect: 'forbids' },
    builtInServersOff: {
      label: 'Built-in MCP servers off',
      kind: 'switch',
      flags: ['--disable-builtin-mcps'],
      effect: 'forbids',
    },
    sandbox: { label: 'In a sandbox', kind: 'switch', flags: ['--sandbox'], effect: 'forbids' },
    ignoresAllowAll: { label: 'Ignores COPILOT_ALLOW_ALL', kind: 'switch', flags: [], effect: 'forbids' },
    addedFolders: { label: 'Added folders', kind: 'repeated', flags: ['--add-dir'], effect: 'allows', isPath: true },
  },
  shorthands: {
    '--yolo': all,
    '--allow-all': all,
    '--plan': { mode: ['plan'] },
    '--autopilot': { mode: ['autopilot'] },
  },
  harmlessFlags: `-i --interactive -p --prompt -r --resume --continue --session-id -n --name --model --context --auto-tier -C
    --output-format -s --silent --stream --log-dir --log-level --banner --screen-reader --no-color --mouse --no-mouse
    --no-auto-update --experimental --additional-mcp-config --trust-folder`,
  isServer: (words) => words.some((word) => ['--acp', '--server', '--headless'].includes(word)),
  accessOf({ mode, allTools, allowedTools }) {
    if (mode?.[0] === 'plan') return 'read'
    if (allTools?.[0]) return 'all'
    return allowedTools?.includes('write') ? 'edit' : 'ask'
  },
  forAccess: {
    read: { ...asks, mode: ['plan'] },
    ask: asks,
    edit: { ...asks, allowedTools: ['write'] },
    all: { ...all, mode: ['interactive'] },
  },
}
