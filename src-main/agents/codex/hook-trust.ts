import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { realPath, unlessMissing } from '../../system/files.ts'
import { sha256 } from '../../system/hash.ts'
import { findSetting, readSideFile } from '../folders.ts'
import type { HookEntries, InstalledHook } from '../hooks.ts'
import { listProjectConfigs, parseConfig } from './config-files.ts'

const inSnakeCase = (event: string): string => event.replace(/\B[A-Z]/g, '_$&').toLowerCase()

/** Codex trusts one hook by the hash of its entry, as JSON with sorted keys and with the defaults filled in. */
export function hashOf({ event, matcher, handler }: Pick<InstalledHook, 'event' | 'matcher' | 'handler'>): string {
  const hook = { async: false, timeout: 600, ...handler }
  const entry = { event_name: inSnakeCase(event), matcher, hooks: [hook] }
  return `sha256:${sha256(JSON.stringify(entry, [...Object.keys(entry), ...Object.keys(hook)].sort()))}`
}

export const trustKey = (folder: string, { event, group, index }: InstalledHook): string =>
  `${join(folder, 'hooks.json')}:${inSnakeCase(event)}:${group}:${index}`

/** `codex --profile work` saves trust in work.config.toml. */
const listConfigs = (folder: string): string[] =>
  (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => /(^|\.)config\.toml$/.test(name))
    .map((name) => join(folder, name))

/** The tables in which Codex has saved the person's trust in these hooks, wherever the hooks stood. */
export function listTrust(folder: string, groups: HookEntries['groups']): { file: string; entries: string[] }[] {
  const hashes = Object.entries(groups).flatMap(([event, { matcher, hooks }]) =>
    hooks.map((handler) => hashOf({ event, matcher, handler })),
  )
  return listConfigs(folder).flatMap((file) => {
    const entries = Object.entries(parseConfig(readSideFile(file)).hooks?.state ?? {})
      .filter(([, state]) => hashes.includes(state.trusted_hash ?? ''))
      .map(([key]) => `[hooks.state.${JSON.stringify(key)}]`)
    return entries.length > 0 ? { file, entries } : []
  })
}

/** What keeps the Codex of `folder` from running these hooks in `cwd`. */
export function findDistrust(folder: string, cwd: string, installed: InstalledHook[]): string | undefined {
  const main = join(folder, 'config.toml')
  const { file, value } = findSetting([...listProjectConfigs(cwd), main], (text) => parseConfig(text).features?.hooks)
  if (value === false) return `Its hooks are all turned off. Remove "hooks = false" from ${file}.`
  const configs = listConfigs(folder).map((one) => parseConfig(readSideFile(one)))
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
