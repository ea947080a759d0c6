import type { LaunchSettings, SettingsTable } from '../launch-settings.ts'
import { asRecord, asText } from '../values.ts'

const readOnly = { sandbox: ['read-only'], approvalPolicy: ['on-request'] }
const workspace = { sandbox: ['workspace-write'], approvalPolicy: ['on-request'] }
const unlimited = { sandbox: ['danger-full-access'], approvalPolicy: ['never'] }

export const launchSettings: SettingsTable = {
  settings: {
    sandbox: {
      label: 'Sandbox',
      kind: 'one',
      flags: ['--sandbox', '-s'],
      choices: {
        'read-only': 'Read only',
        'workspace-write': 'Write in the workspace',
        'danger-full-access': 'Full access',
      },
    },
    approvalPolicy: {
      label: 'Approval policy',
      kind: 'one',
      flags: ['--ask-for-approval', '-a'],
      choices: { 'on-request': 'Ask when needed', never: 'Never ask' },
      aliases: { 'on-failure': 'on-request', untrusted: 'on-request' },
    },
    configProfile: { label: 'Config profile', kind: 'one', flags: ['--profile', '-p'], withinProfile: true },
    addedFolders: {
      label: 'Added folders',
      kind: 'repeated',
      flags: ['--add-dir'],
      isPath: true,
      // Added folders are writable, so Codex refuses them with a read-only sandbox.
      accepts: (_value, { sandbox }) => sandbox?.[0] !== 'read-only',
    },
    overrides: { label: 'Config overrides', kind: 'repeated', flags: ['--config', '-c'] },
    disabledFeatures: { label: 'Disabled features', kind: 'repeated', flags: ['--disable'], restricts: true },
  },
  shorthands: {
    '--dangerously-bypass-approvals-and-sandbox': unlimited,
    '--yolo': unlimited,
    '--full-auto': workspace,
  },
  // A session that is given a config profile or an override runs in its own process, not in the shared server.
  isServer: (words) => words.includes('app-server') || words.includes('mcp-server'),
  accessOf({ sandbox, approvalPolicy }) {
    if (!sandbox?.[0]) return undefined
    if (sandbox[0] === 'read-only') return 'read'
    return sandbox[0] === 'danger-full-access' && approvalPolicy?.[0] === 'never' ? 'all' : 'edit'
  },
  forAccess: { read: readOnly, ask: readOnly, edit: workspace, all: unlimited },
}

/** From a `turn_context` record, which follows changes that are made during the session. */
export function settingsOfTurn({
  sandbox_policy,
  approval_policy,
}: Record<string, unknown>): LaunchSettings | undefined {
  const { type, mode, writable_roots: roots } = asRecord(sandbox_policy)
  const sandbox = asText(type) || asText(mode)
  if (!sandbox) return undefined
  // Newer versions cannot be told to ask before every command. The nearest that is no looser is to ask before writing.
  if (approval_policy === 'untrusted') return { ...readOnly, addedFolders: [] }
  return {
    sandbox: [sandbox],
    approvalPolicy: [asText(approval_policy) || 'on-request'],
    addedFolders: Array.isArray(roots) ? roots.map(asText).filter(Boolean) : [],
  }
}
