import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { realPath, unlessMissing } from '../../system/files.ts'
import { sha256 } from '../../system/hash.ts'
import { findSetting, readSideFile } from '../folders.ts'
import type { InstalledHook } from '../hooks.ts'
import { listProjectConfigs, parseConfig } from './config-files.ts'

const inSnakeCase = (event: string): string => event.replace(/\B[A-Z]/g, '_$&').toLowerCase()

/** Codex trusts one hook by the hash of its entry, as JSON with sorted keys and with the defaults filled in. */
export function hashOf({ event, matcher, handler }: InstalledHook): string {
  const hook = { async: false, timeout: 600, ...handler }
  const entry = { event_name: inSnakeCase(event), matcher, hooks: [hook] }
  return `sha256:${sha256(JSON.stringify(entry, [...Object.keys(entry), ...Object.keys(hook)].sort()))}`
}

export const trustKey = (folder: string, { event, group, index }: InstalledHook): string =>
  `${join(folder, 'hooks.json')}:${inSnakeCase(event)}:${group}:${index}`

/** What keeps the Codex of `folder` from running these hooks in `cwd`. */
export function findDistrust(folder: string, cwd: string, installed: InstalledHook[]): string | undefined {
  const main = join(folder, 'config.toml')
  const { file, value } = findSetting([...listProjectConfigs(cwd), main], (text) => parseConfig(text).features?.hooks)
  if (value === false) return `Its hooks are all turned off. Remove "hooks = false" from ${file}.`
  // `codex --profile work` saves trust in work.config.toml.
  const layers = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith('.config.toml'))
  const configs = [main, ...layers.map((name) => join(folder, name))].map((one) => parseConfig(readSideFile(one)))
  const states = installed.map((hook) => {
    const keys = [folder, realPath(folder)].map((spelling) => trustKey(spelling, hook))
    const saved = configs.flatMap(({ hooks }) => keys.map((key) => hooks?.state?.[key]))
    return saved.find((state) => state?.trusted_hash === hashOf(hook))
  })
  if (states.includes(undefined))
    return 'Codex waits for you to trust the hooks. Start codex and accept them under "Hooks need review".'
  const off = states.some((state) => state?.enabled === false)
  return off ? "One of Baton's hooks is turned off. Turn it on with /hooks in Codex." : undefined
}
