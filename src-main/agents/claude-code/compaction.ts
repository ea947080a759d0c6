import { join } from 'node:path'
import type { Machine } from '../../system/machine.ts'
import type { CompactionPoint, ContextFacts } from '../agent.ts'
import { type ClaudeSettings, readSettingsFile } from './settings.ts'

/** What Claude Code keeps free for the summary. `/context` calls it the autocompact buffer. */
const buffer = 33_000
const smallWindow = 200_000
const largeWindow = 1_000_000

/** Models with a large window that, behind a custom base URL, compact as if the window were 400,000 tokens. */
const compactedEarly = /claude-(?:[a-z]+-5|opus-4-[78])\b/

/** A model's window, by its name and by how far its context has been seen to grow. */
export function windowOf(model: string, contextTokens: number): number | undefined {
  if (model.endsWith('[1m]') || contextTokens > smallWindow || compactedEarly.test(model)) return largeWindow
  return /claude-(?:3|[a-z]+-4)/.test(model) ? smallWindow : undefined
}

const isCustomEndpoint = (url: unknown): boolean =>
  typeof url === 'string' && url !== '' && !/^https:\/\/api\.anthropic\.com(?:\/|$)/.test(url)

/** Reads the settings that hold in a folder, of which the first that has a value decides. */
function settingsIn({ env }: Machine, folder: string, cwd: string) {
  const inProject = cwd ? ['settings.local.json', 'settings.json'].map((name) => join(cwd, '.claude', name)) : []
  const files = [...inProject, join(folder, 'settings.json')].map(readSettingsFile)
  const first = (read: (settings: ClaudeSettings) => unknown): unknown =>
    files.map(read).find((value) => value !== undefined)
  return { first, variable: (name: string): unknown => first((settings) => settings.env?.[name]) ?? env[name] }
}

/** The window that the person set for compaction. It is infinite where they turned compaction off. */
function readConfiguredWindow(
  { first, variable }: ReturnType<typeof settingsIn>,
  model: string | null,
): number | undefined {
  const isOff = /^(?:1|true)$/.test(String(variable('DISABLE_AUTO_COMPACT') ?? variable('DISABLE_COMPACT')))
  if (isOff || first(({ autoCompactEnabled }) => autoCompactEnabled) === false) return Number.POSITIVE_INFINITY
  const name = model?.match(/claude-[a-z]+(?:-\d{1,2}\b)+/)?.[0] ?? ''
  const window =
    variable('CLAUDE_CODE_AUTO_COMPACT_WINDOW') ??
    first((settings) => settings.modelSettings?.[name]?.autoCompactWindow ?? settings.autoCompactWindow)
  return Number(window) > buffer ? Number(window) : undefined
}

export function findCompactionPoint(machine: Machine, folder: string, facts: ContextFacts): CompactionPoint | null {
  const { model, app, reportedWindow } = facts
  const window = reportedWindow ?? facts.contextWindow
  const settings = settingsIn(machine, folder, facts.cwd)
  const configured = readConfiguredWindow(settings, model)
  const limit = Math.min(configured ?? Number.NaN, window ?? Number.POSITIVE_INFINITY)
  if (Number.isFinite(limit)) return { tokens: limit - buffer, basis: 'settings' }
  if (!window) return null
  if (window <= smallWindow) return { tokens: window - buffer, basis: reportedWindow ? 'reported' : 'table' }
  const isEarly = compactedEarly.test(model ?? '')
  const isCustom = facts.customEndpoint ?? isCustomEndpoint(settings.variable('ANTHROPIC_BASE_URL'))
  // In the desktop app these models were seen to use their whole window.
  if (isEarly && isCustom && (!app || app.endsWith('cli'))) return { tokens: 400_000 - buffer, basis: 'table' }
  if (reportedWindow) return { tokens: window - buffer, basis: 'table' }
  return { tokens: (isEarly ? 400_000 : window) - buffer, basis: 'guess' }
}
