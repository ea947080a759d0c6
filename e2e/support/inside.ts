import { expect } from '@playwright/test'

/** Accepts Baton's hooks in Codex's own dialog, as the person does once after set-up. */
export async function trustCodexHooks(agents, cwd, args = []) {
  const terminal = agents.open({ argv: ['codex', ...args], cwd })
  await terminal.waitFor('Trust all and continue')
  terminal.press('2')
  await terminal.waitFor('› 2.', { lostKey: '2' })
  terminal.press('Enter')
  await expect.poll(terminal.screen).not.toContain('Trust all and continue')
  await terminal.kill()
}

/** Types a prompt, lets the model play `steps`, and gives all that the model heard in that turn. */
export async function turn({ model }, terminal, prompt, ...steps) {
  const since = model.requests.length
  const end = `Turn ${since} is over.`
  model.on(prompt, ...steps, { text: end })
  await terminal.type(prompt)
  await terminal.waitFor(end, { lostKey: 'Enter', isTaken: () => model.requests.length > since })
  return model.requests
    .slice(since)
    .map(({ fresh }) => fresh)
    .join('\n')
}
