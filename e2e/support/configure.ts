import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'

const key = 'dummy-key-for-the-scripted-model'

const packages = join(import.meta.dirname, '../agents/node_modules')

/** Both generations of OpenCode call their command `opencode`. This says which of them a home has. */
export function chooseOpenCode(home, generation: 1 | 2) {
  const link = join(home.root, 'bin/opencode')
  mkdirSync(join(home.root, 'bin'), { recursive: true })
  rmSync(link, { force: true })
  symlinkSync(join(packages, generation === 1 ? 'opencode-ai' : '@opencode/cli', 'bin/opencode.exe'), link)
}

/** Copilot CLI unpacks its program at its first run in a home, which is slow. */
function shareCopilotProgram(home) {
  const shared = join(packages, '.cache/copilot')
  for (const folder of [shared, join(home.folder, '.cache')]) mkdirSync(folder, { recursive: true })
  symlinkSync(shared, join(home.folder, '.cache/copilot'))
}

const codexConfig = (url) => `model_provider = "scripted"
check_for_update_on_startup = false
# On a busy machine the first turn would begin before an MCP server is ready.
mcp_optional_startup_grace_ms = 60000

# The sandbox may write in /tmp, where a real home never lies and a throwaway one does.
[sandbox_workspace_write]
exclude_slash_tmp = true

[analytics]
enabled = false

[features]
daemon_auto_start = false
daemon_updates = false
unbounded_connection_retries = false
apps = false
plugins = false
remote_plugin = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
`

/** Makes the real agents runnable in a throwaway home: a dummy key, the scripted model, no telemetry, no updates. */
export function configureAgents(home, url: string, servicePort: number) {
  Object.assign(home.env, {
    PATH: [join(home.root, 'bin'), join(packages, '.bin'), home.env.PATH].join(':'),
    SHELL: '/bin/bash',
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_AUTOUPDATER: '1',
    SCRIPTED_API_KEY: key,
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: key,
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    GEMINI_CLI_NO_RELAUNCH: 'true',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: key,
    COPILOT_MODEL: 'm1',
  })
  chooseOpenCode(home, 1)
  shareCopilotProgram(home)
  const plugin = { dependencies: { '@opencode-ai/plugin': '*' } }
  const files = {
    '.claude.json': {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: [key.slice(-20)], rejected: [] },
    },
    '.claude/settings.json': { permissions: { defaultMode: 'acceptEdits', allow: ['Bash'] } },
    '.codex/config.toml': codexConfig(url),
    '.gemini/settings.json': {
      security: { auth: { selectedType: 'gemini-api-key' } },
      model: { name: 'gemini-2.5-pro' },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      tools: { useRipgrep: false, allowed: ['run_shell_command', 'write_file'] },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    },
    '.config/opencode/opencode.json': {
      model: 'scripted/m1',
      autoupdate: false,
      share: 'disabled',
      enabled_providers: ['scripted'],
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: key },
          models: { m1: { limit: { context: 200_000, output: 8000 } } },
        },
      },
    },
    // OpenCode 2's service has a fixed port by default, at which one home would meet another's.
    '.config/opencode/service.json': { port: servicePort },
    // Without these three OpenCode installs its plugin package at start.
    '.config/opencode/package.json': plugin,
    '.config/opencode/package-lock.json': { packages: { '': plugin } },
    '.config/opencode/node_modules/.keep': '',
  }
  for (const [path, content] of Object.entries(files)) {
    home.write(join(home.folder, path), typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`)
  }
}

/** Takes away what the person of these tests allows their agents, which leaves each in its default mode. */
export function allowNothing(home) {
  for (const [path, key] of [
    ['.claude/settings.json', 'permissions'],
    ['.gemini/settings.json', 'tools'],
  ]) {
    const file = join(home.folder, path)
    const { [key]: _, ...settings } = JSON.parse(readFileSync(file, 'utf8'))
    home.write(file, JSON.stringify(key === 'tools' ? { ...settings, tools: { useRipgrep: false } } : settings))
  }
}

/** Answers in advance the question that Claude Code, Codex and Copilot CLI ask on first opening a folder. */
export function trustFolder(home, cwd: string) {
  const claude = join(home.folder, '.claude.json')
  const state = JSON.parse(readFileSync(claude, 'utf8'))
  if (!state.projects?.[cwd]?.hasTrustDialogAccepted) {
    state.projects = { ...state.projects, [cwd]: { ...state.projects?.[cwd], hasTrustDialogAccepted: true } }
    home.write(claude, `${JSON.stringify(state, null, 2)}\n`)
  }
  const copilot = join(home.folder, '.copilot/config.json')
  const { trustedFolders = [], ...rest } = (existsSync(copilot) && parse(readFileSync(copilot, 'utf8'))) || {}
  if (!trustedFolders.includes(cwd))
    home.write(copilot, JSON.stringify({ ...rest, trustedFolders: [...trustedFolders, cwd] }))
  const codex = join(home.folder, '.codex/config.toml')
  const table = `[projects.${JSON.stringify(cwd)}]`
  if (!readFileSync(codex, 'utf8').includes(table)) appendFileSync(codex, `\n${table}\ntrust_level = "trusted"\n`)
}
