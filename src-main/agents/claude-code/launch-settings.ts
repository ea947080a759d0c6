import { join } from 'node:path'
import { readSideFile } from '../folders.ts'
import type { Access, SettingsTable } from '../launch-settings.ts'
import { config } from './config.ts'

const accessByMode: Record<string, Access> = {
  plan: 'read',
  dontAsk: 'ask',
  default: 'ask',
  acceptEdits: 'edit',
  auto: 'edit',
  bypassPermissions: 'all',
}

/** Claude Code ignores a settings file that does not parse, too. */
function readDeniedTools(file: string): string[] {
  try {
    const { deny } = JSON.parse(readSideFile(file)).permissions
    return deny.filter((rule: unknown) => typeof rule === 'string')
  } catch {
    return []
  }
}

export const launchSettings: SettingsTable = {
  settings: {
    permissionMode: {
      label: 'Permission mode',
      kind: 'one',
      flags: ['--permission-mode'],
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
      restricts: true,
    },
    allowedTools: { label: 'Allowed tools', kind: 'many', flags: ['--allowedTools', '--allowed-tools'] },
    tools: { label: 'Only these tools', kind: 'many', flags: ['--tools'], restricts: true },
    addedFolders: { label: 'Added folders', kind: 'many', flags: ['--add-dir'], isPath: true },
    mcpConfig: {
      label: 'MCP config',
      kind: 'many',
      flags: ['--mcp-config'],
      isPath: true,
      // Such a server lives inside the app that started the session.
      accepts: (value) => !/"type"\s*:\s*"sdk"/.test(value),
    },
    settingsFile: { label: 'Settings file', kind: 'one', flags: ['--settings'], restricts: true, isPath: true },
    settingSources: { label: 'Setting sources', kind: 'one', flags: ['--setting-sources'] },
    agent: { label: 'Custom agent', kind: 'one', flags: ['--agent'], restricts: true },
    customAgents: { label: 'Agent definitions', kind: 'one', flags: ['--agents'], isPath: true },
    strictMcpConfig: { label: 'No other MCP servers', kind: 'switch', flags: ['--strict-mcp-config'], restricts: true },
    restricted: { label: 'Restricted mode', kind: 'switch', flags: ['--restricted'], restricts: true },
  },
  shorthands: { '--dangerously-skip-permissions': { permissionMode: ['bypassPermissions'] } },
  readFileRules(machine, cwd) {
    const project = ['settings.json', 'settings.local.json'].map((name) => join(cwd, '.claude', name))
    return { deniedTools: [join(config.folder(machine), 'settings.json'), ...project].flatMap(readDeniedTools) }
  },
  accessOf: ({ permissionMode }) => accessByMode[permissionMode?.[0] ?? ''],
  forAccess: {
    read: { permissionMode: ['plan'] },
    ask: { permissionMode: ['default'] },
    edit: { permissionMode: ['acceptEdits'] },
    // Claude Code refuses to bypass permissions as root, or where an organisation forbids it, and then does not start.
    all: { permissionMode: ['acceptEdits'] },
  },
}
