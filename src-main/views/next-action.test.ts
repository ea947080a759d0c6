import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'

async function draftAfter(act) {
  const { home, run } = testBaton()
  const session = claudeSession(home, { cwd: '/work/shop' }).prompt('Add coupons.').todos(['A todo from long ago'])
  act(session)
  return run('handoff draft', { session: session.id })
}

const failed = { failed: true }

test.each([
  [
    'a prompt without a reply',
    (s) => s.reply('Done.').prompt('Now add tax.'),
    'Finish the latest request, “Now add tax.”.',
  ],
  [
    'a turn that a limit cut short',
    (s) => s.reply('Looking.').command('ls').usageLimit(),
    'Finish the latest request, “Add coupons.”.',
  ],
  [
    'a reply that announces a step',
    (s) => s.reply('Tests pass. Next I will update the docs.'),
    '“Next I will update the docs.”',
  ],
  [
    'a list of next steps',
    (s) => s.reply('Done.\n\n## Next steps\n1. Migrate the data\n2. Deploy'),
    '“Migrate the data”',
  ],
  ['a question', (s) => s.reply('Done. Shall I push it?'), "answer to the agent's question: “Shall I push it?”"],
  [
    'a check that fails',
    (s) => s.command('cd api && npm test', failed).reply('Done.'),
    'Find out why `npm test` in api fails.',
  ],
  [
    'a turn that stopped after it announced a step',
    (s) => s.reply('Now the tests:').command('ls'),
    'may have begun: “Now the tests:”',
  ],
  [
    'a check whose program is missing',
    (s) => s.command('ruff check', { failed: true, output: 'sh: ruff: not found' }).reply('Done.'),
    undefined,
  ],
  ['a reply that only closes', (s) => s.reply('Done. Let me know if you need more.'), undefined],
  [
    'a failure that a later run overtook',
    (s) => s.command('pytest a.py', failed).command('make test').reply('Done.'),
    undefined,
  ],
  ['a filter that found nothing', (s) => s.command('npm test | grep FAIL', failed).reply('Done.'), undefined],
])('the next action after %s', async (_, act, text) => {
  expect((await draftAfter(act)).next?.text).toEqual(text && expect.stringContaining(text))
})

test('how to verify holds checks alone, without what else their commands did', async () => {
  const { verify } = await draftAfter((session) =>
    session
      .command('git stash && npm test 2>&1 | tail; git stash pop')
      .command('cd "web app" && npm run build && npm run dev')
      .command('npm run lint -- --fix')
      .command('npx vitest --watch'),
  )
  expect(verify).toEqual(['npm test', "cd 'web app' && npm run build"])
})
