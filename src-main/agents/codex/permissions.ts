import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { homeFolder, type Machine } from '../../system/machine.ts'
import { listFilesBelow, readSideFile } from '../folders.ts'
import type { LaunchSettings } from '../launch-settings.ts'
import type { Permissions } from '../permissions.ts'
import { asList, asRecord, asText } from '../values.ts'
import { config } from './config.ts'
import { type Config, listProjectConfigs, parseConfig } from './config-files.ts'
import { ownProfile } from './launch-settings.ts'

type PermissionProfile = NonNullable<Config['permissions']>[string]

/** The first decides. */
function listConfigs(machine: Machine, cwd: string, { configProfile = [] }: LaunchSettings): string[] {
  const own = [...configProfile.map((name) => `${name}.config.toml`), 'config.toml']
  return [...listProjectConfigs(cwd), ...own.map((name) => join(config.folder(machine), name))]
}

const readConfigs = (files: string[]): Config[] => files.map((file) => parseConfig(readSideFile(file)))

/** A custom permission profile and those that it extends. */
function listProfileChain(configs: Config[], name = '', chain: PermissionProfile[] = []): PermissionProfile[] {
  const profile = configs.map(({ permissions }) => permissions?.[name]).find(Boolean)
  return !profile || chain.includes(profile) ? chain : listProfileChain(configs, profile.extends, [...chain, profile])
}

/** The paths that a profile's `filesystem` denies. Those below a folder are listed in a table under its name. */
function listDenials(machine: Machine, entries: unknown, base: string): string[] {
  return Object.entries(asRecord(entries)).flatMap(([name, access]) => {
    const path = name.startsWith(':')
      ? base
      : resolve(
          base,
          name.replace(/^~/, () => homeFolder(machine)),
        )
    return access === 'deny' && !name.startsWith(':') ? [path] : listDenials(machine, access, path)
  })
}

export const permissions: Permissions = {
  readRules(machine, cwd, settings) {
    const files = listConfigs(machine, cwd, settings)
    const configs = readConfigs(files)
    const [name] = settings.permissionProfile ?? []
    const chain = listProfileChain(configs, name)
    const rules = [...new Set(files.map((file) => join(dirname(file), 'rules')))]
      .flatMap((folder) => listFilesBelow(folder, 0))
      .flatMap(({ file }) =>
        readSideFile(file)
          .split(/^\s*prefix_rule\s*\(/m)
          .slice(1),
      )
      .map((rule) => ({
        text: /\[.*?\](?=\s*[,)])/s.exec(rule)?.[0].replace(/\s+/g, ' ') ?? rule.trim(),
        forbids: /decision\s*=\s*["'](forbidden|prompt)/.test(rule),
      }))
    const roots = configs.flatMap((one) => asList(one.sandbox_workspace_write?.writable_roots).map(asText))
    return {
      forbids: {
        other: [
          ...(chain.length > 0 ? [`the permission profile ${name} ${JSON.stringify(chain)}`] : []),
          ...rules.flatMap(({ text, forbids }) => (forbids ? `the rule for ${text}` : [])),
        ],
      },
      allows: [
        ...roots.map((root) => ({ text: `write in ${root}`, isBroad: true })),
        ...rules.flatMap(({ text, forbids }) => (forbids ? [] : { text, isFixed: true })),
      ],
    }
  },

  /** `--sandbox` replaces a permission profile, so the paths that the profile denies go into one of Baton's. */
  enforce(machine, cwd, { permissionProfile, ...settings }) {
    const { sandbox: [sandbox] = [], overrides = [], ignoredRules = [], network } = settings
    if (!sandbox) return { ...settings, permissionProfile: permissionProfile ?? [] }
    const configs = readConfigs(listConfigs(machine, cwd, settings))
    const name = permissionProfile?.[0] ?? configs.map((one) => one.default_permissions).find(Boolean)
    const denials = [
      ...new Set(listProfileChain(configs, name).flatMap(({ filesystem }) => listDenials(machine, filesystem, cwd))),
    ]
      // Codex fails to start where it cannot make a stand-in for a denied path that is missing.
      .filter((path) => sandbox !== 'read-only' || path.includes('*') || existsSync(path))
      .map((path) => `${JSON.stringify(path)}="deny"`)
    if (denials.length === 0 || sandbox === 'danger-full-access') {
      const noRoots = ignoredRules.length > 0 ? ['sandbox_workspace_write.writable_roots=[]'] : []
      return { ...settings, overrides: [...overrides, ...noRoots] }
    }
    const base = sandbox === 'read-only' ? ':read-only' : ':workspace'
    const profile = `{extends="${base}",filesystem={${denials}},network={enabled=${network?.[0] === 'true'}}}`
    const addedFolders = sandbox === 'read-only' ? [] : (settings.addedFolders ?? [])
    return {
      ...settings,
      addedFolders,
      sandbox: [],
      permissionProfile: [ownProfile],
      overrides: [...overrides, `permissions.${ownProfile}=${profile}`],
    }
  },
}
