import { type Access, ignoredRules, type SettingsTable } from '../launch-settings.ts'

const accessByMode: Record<string, Access> = {
  plan: 'read',
  dontAsk: 'ask',
  default: 'ask',
  acceptEdits: 'edit',
  auto: 'all',
  bypassPermissions: 'all',
}

export const launchSettings: SettingsTable = {
  settings: {
    permissionMode: {
      label: 'Permission mode',
      kind: 'one',
      flags: ['--permission-mode'],
      effect: 'ranks',
      // Newer versions call `default` manual, but take and record the old word.
      choices: {
        plan: 'Plan',
        dontAsk: 'Refuse instead of asking',
        default: 'Manual',
        acceptEdits: 'Accept edits',
        auto: 'Auto',
        bypassPermissions: 'Bypass permissions',
      },
      aliases: { manual: 'default' },
    },
    deniedTools: {
      label: 'Denied tools',
      kind: 'many',
      flags: ['--disallowedTools', '--disallowed-tools'],
      effect: 'forbids',
    },
    allowedTools: {
      label: 'Allowed tools',
      kind: 'many',
      flags: ['--allowedTools', '--allowed-tools'],
      effect: 'allows',
    },
    tools: { label: 'Only these tools', kind: 'many', flags: ['--tools'], effect: 'limits' },
    addedFolders: { label: 'Added folders', kind: 'many', flags: ['--add-dir'], effect: 'allows', isPath: true },
    mcpConfig: {
      label: 'MCP config',
      kind: 'many',
      flags: ['--mcp-config'],
      effect: 'allows',
      isPath: true,
      // Such a server lives inside the app that started the session.
      accepts: (value) => !/"type"\s*:\s*"sdk"/.test(value),
    },
    settingsFile: { label: 'Settings file', kind: 'one', flags: ['--settings'], isPath: true },
    settingSources: { label: 'Setting sources', kind: 'one', flags: ['--setting-sources'], effect: 'ranks' },
    agent: { label: 'Custom agent', kind: 'one', flags: ['--agent'] },
    customAgents: { label: 'Agent definitions', kind: 'one', flags: ['--agents'], effect: 'allows', isPath: true },
    strictMcpConfig: {
      label: 'No other MCP servers',
      kind: 'switch',
      flags: ['--strict-mcp-config'],
      effect: 'forbids',
    },
    restricted: { label: 'Restricted mode', kind: 'switch', flags: ['--restricted'], effect: 'forbids' },
    ignoredRules,
  },
  shorthands: { '--dangerously-skip-permissions': { permissionMode: ['bypassPermissions'] } },
  harmlessFlags: `-c --continue -r --resume --session-id --fork-session --from-pr --teleport -n --name -w --worktree --tmux
    --model --fallback-model --effort --betas --autocompact --max-thinking-tokens --thinking --thinking-display --max-turns
    -p --print --output-format --input-format --include-partial-messages --include-hook-events --replay-user-messages
    --permission-prompt-tool --allow-dangerously-skip-permissions --append-system-prompt --plugin-dir --enable-auth-status
    -d --debug --debug-file --debug-to-stderr --verbose --ide --chrome --no-chrome --remote-control --bg --background`,
  accessOf: ({ permissionMode }) => accessByMode[permissionMode?.[0] ?? ''],
  forAccess: {
    read: { permissionMode: ['plan'] },
    ask: { permissionMode: ['default'] },
    edit: { permissionMode: ['acceptEdits'] },
    all: { permissionMode: ['bypassPermissions'] },
  },
}
