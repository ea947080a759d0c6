import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { Script } from '../../agents/claude-code/script.ts'
import { writeHookReport } from '../../agents/hook-reports.ts'
import { inProfile, profileAt, rememberProfile } from '../../agents/profiles.ts'
import { writeFileAtomic } from '../../system/files.ts'
import { minute } from '../../system/time.ts'
import type { Stage } from './stage.ts'

interface CodexWork {
  cwd: string
  branch: string
  prompt: string
  /** The command that it has just run. */
  command: string
  contextTokens: number
}

/** A Codex session in the middle of a turn. */
function codexAtWork(stage: Stage, { cwd, branch, prompt, command, contextTokens }: CodexWork): void {
  const { machine } = stage.baton
  const id = randomUUID()
  const timestamp = new Date(machine.now()).toISOString()
  const event = (payload: object): object => ({ timestamp, type: 'event_msg', payload })
  const item = (fields: object): object => event({ type: 'item_completed', item: { id: randomUUID(), ...fields } })
  const usage = { total_tokens: contextTokens }
  const primary = {
    used_percent: 38,
    window_minutes: 300,
    resets_at: Math.floor((machine.now() + 100 * minute) / 1000),
  }
  const records = [
    {
      timestamp,
      type: 'session_meta',
      payload: { id, cwd, source: 'cli', history_mode: 'paginated', git: { branch } },
    },
    event({ type: 'task_started' }),
    { timestamp, type: 'turn_context', payload: { cwd, model: 'gpt-5.5' } },
    item({ type: 'UserMessage', content: [{ type: 'text', text: prompt }] }),
    item({ type: 'CommandExecution', command: ['/bin/sh', '-lc', command], status: 'completed', exit_code: 0 }),
    event({
      type: 'token_count',
      info: { total_token_usage: usage, last_token_usage: usage, model_context_window: 258_400 },
      rate_limits: { primary },
    }),
  ]
  const name = `rollout-${timestamp.slice(0, 19).replaceAll(':', '-')}-${id}.jsonl`
  const file = join(stage.home, '.codex', 'sessions', ...timestamp.slice(0, 10).split('-'), name)
  writeFileAtomic(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''))
  stage.date(file)
  stage.startedPlainly({ agent: 'codex', id, file, cwd })
  writeHookReport(machine, 'codex', { kind: 'tool', session: { id, file, cwd } }, process.pid)
}

/** Agents that never joined the team, each in another state, so that the board has something to tell apart. */
export function addCrowd(stage: Stage, shop: string, billing: string): void {
  const { machine } = stage.baton
  const site = stage.repository('website', { 'README.md': '# Website\n' })
  const personal = rememberProfile(machine, profileAt(machine, 'claude-code', join(stage.home, '.personal')))
  function start(cwd: string, branch: string, title: string, prompt: string, contextTokens: number): Script {
    const script = new Script(cwd === site ? inProfile(machine, personal) : machine, { cwd, branch })
    const session = { id: script.id, file: script.file, cwd }
    stage.startedPlainly({ agent: 'claude-code', ...session })
    writeHookReport(machine, 'claude-code', { kind: 'tool', session }, process.pid)
    return script.prompt(prompt).title(title).reply('I will read the code first.', { contextTokens })
  }

  stage.at(4)
  const deploy = start(billing, 'release', 'Release 2.4 to staging', 'Release 2.4 to staging.', 83_000)
  stage.finish(deploy.command('./deploy.sh staging', { pending: true })).mark('waiting', 'permission prompt')
  stage.at(2)
  const pricing = start(site, 'pricing', 'Rewrite the pricing page', 'Rewrite the pricing page.', 47_000)
  const questions = [{ question: 'Should prices include VAT?' }]
  stage.finish(pricing.call('AskUserQuestion', { questions }, { pending: true })).mark('waiting', 'input needed')
  stage.at(17)
  const load = start(shop, 'load-test', 'Load-test the cart', 'Load-test the cart with 500 shoppers.', 121_000)
  stage.finish(load.command('npm run load -- --shoppers 500', { pending: true })).mark('busy')
  stage.at(130)
  const links = start(site, 'main', 'Mend broken links', 'Find and mend broken links.', 29_000)
  stage.finish(links, 'All 14 are mended.', 36_000).mark('idle')
  stage.at(0.2)
  const images = start(site, 'images', 'Serve smaller images', 'Serve images as AVIF.', 204_000)
  stage.finish(images.edit('src/picture.js')).mark('busy')
  stage.at(1)
  const pdf = { prompt: 'Export invoices as PDF', command: 'npm test -- pdf', contextTokens: 142_000 }
  codexAtWork(stage, { cwd: billing, branch: 'pdf', ...pdf })
  stage.at(0.5)
  const types = { prompt: 'Add types to the catalogue', command: 'npx tsc --noEmit', contextTokens: 61_000 }
  codexAtWork(stage, { cwd: shop, branch: 'types', ...types })
}
