import { type Access, ignoredRules, type LaunchSettings, type SettingsTable } from '../launch-settings.ts'
import { asList, asRecord, asText } from '../values.ts'

const asksThePerson = { approvalPolicy: ['on-request'], reviewer: ['user'] }
const readOnly = { sandbox: ['read-only'], ...asksThePerson }
const workspace = { sandbox: ['workspace-write'], network: ['false'], ...asksThePerson }
const unlimited = { sandbox: ['danger-full-access'], approvalPolicy: ['never'] }

/** The permission profile that Baton makes where it must keep the denials of the person's. */
export const ownProfile = 'baton'

const config = ['--config', '-c']

/** By sandbox, and by the built-in permission profile of the same reach. */
const accessBySandbox: Record<string, Access> = {
  'read-only': 'read',
  ':read-only': 'read',
  'workspace-write': 'edit',
  ':workspace': 'edit',
  'danger-full-access': 'all',
  ':danger-full-access': 'all',
}

export const launchSettings: SettingsTable = {
  settings: {
    sandbox: {
      label: 'Sandbox',
      kind: 'one',
      flags: ['--sandbox', '-s'],
      effect: 'ranks',
      choices: {
        'read-only': 'Read only',
        'workspace-write': 'Write in the workspace',
        'danger-full-access': 'Full access',
      },
    },
    permissionProfile: {
      label: 'Permission profile',
      kind: 'one',
      flags: config,
      prefix: 'default_permissions=',
      effect: 'ranks',
    },
    network: {
      label: 'Network',
      kind: 'one',
      flags: config,
      prefix: 'sandbox_workspace_write.network_access=',
      effect: 'ranks',
      choices: { false: 'Off', true: 'On' },
      accepts: (_value, { sandbox }) => sandbox?.[0] === 'workspace-write',
    },
    approvalPolicy: {
      label: 'Approval policy',
      kind: 'one',
      flags: ['--ask-for-approval', '-a'],
      effect: 'ranks',
      choices: { 'on-request': 'Ask when needed', never: 'Never ask' },
    },
    reviewer: {
      label: 'Approved by',
      kind: 'one',
      flags: config,
      prefix: 'approvals_reviewer=',
      effect: 'ranks',
      choices: { user: 'You', auto_review: 'Automatic review' },
    },
    configProfile: { label: 'Config profile', kind: 'one', flags: ['--profile', '-p'], withinProfile: true },
    addedFolders: {
      label: 'Added folders',
      kind: 'repeated',
      flags: ['--add-dir'],
      effect: 'allows',
      isPath: true,
      // Added folders are writable, so Codex refuses them with a read-only sandbox.
      accepts: (_value, settings) => launchSettings.accessOf(settings) !== 'read',
    },
    overrides: { label: 'Config overrides', kind: 'repeated', flags: config },
    disabledFeatures: { label: 'Disabled features', kind: 'repeated', flags: ['--disable'], effect: 'forbids' },
    ignoredRules,
  },
  shorthands: {
    '--dangerously-bypass-approvals-and-sandbox': unlimited,
    '--yolo': unlimited,
    '--full-auto': workspace,
  },
  harmlessFlags: `-m --model --oss --local-provider -C --cd --worktree -i --image --last --all --enable --search --strict-config
    --approve-for-me --dangerously-bypass-hook-trust --no-alt-screen --no-daemon --json --skip-git-repo-check --color -o`,
  // A session that is given a config profile or an override runs in its own process, not in the shared server.
  isServer: (words) => words.includes('app-server') || words.includes('mcp-server'),
  recordsPermissions: true,
  // A custom profile may allow anything from nothing upwards.
  accessOf: ({ sandbox, permissionProfile }) =>
    accessBySandbox[sandbox?.[0] ?? permissionProfile?.[0] ?? ''] ?? (permissionProfile?.[0] ? 'ask' : undefined),
  forAccess: { read: readOnly, ask: readOnly, edit: workspace, all: unlimited },
}

/** From a `turn_context` record, which follows changes that are made during the session. */
export function settingsOfTurn(turn: Record<string, unknown>): LaunchSettings | undefined {
  const { type, mode, writable_roots: roots, network_access: network } = asRecord(turn.sandbox_policy)
  const sandbox = asText(type) || asText(mode)
  if (!sandbox) return undefined
  const profile = asText(asRecord(turn.active_permission_profile).id)
  // Newer versions cannot be told to ask before every command. The nearest that is no looser is to ask before writing.
  if (turn.approval_policy === 'untrusted') return { ...readOnly, permissionProfile: [], addedFolders: [] }
  const approvals = {
    approvalPolicy: [turn.approval_policy === 'never' ? 'never' : 'on-request'],
    reviewer: [asText(turn.approvals_reviewer)],
  }
  const addedFolders = asList(roots).map(asText).filter(Boolean)
  // `--sandbox` would replace a permission profile. The folders of a custom one are its own affair.
  if (profile && profile !== ownProfile)
    return { sandbox: [], permissionProfile: [profile], ...approvals, ...(profile.startsWith(':') && { addedFolders }) }
  return {
    sandbox: [sandbox],
    ...(!profile && { permissionProfile: [] }),
    network: [String(network === true)],
    ...approvals,
    addedFolders,
  }
}
