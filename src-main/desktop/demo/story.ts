import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Script } from '../../agents/claude-code/script.ts'
import { makePrivateFolder } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { minute } from '../../system/time.ts'
import { addCrowd } from './crowd.ts'
import {
  billingFiles,
  callers,
  checkout,
  coupons,
  couponsWithExpiry,
  email,
  invoices,
  shopFiles,
  totalStoppingAtZero,
  totalWithCoupon,
} from './files.ts'
import { demoCapsule, machineAt } from './home.ts'
import { Stage } from './stage.ts'

const hour = 60

/** A day's work on three projects, up to the minute in which the coder reaches a usage limit. */
export async function tellStory(machine: Machine): Promise<void> {
  const stage = new Stage(machine)
  try {
    await stage.run('settings', { terminal: 'none', setupOffered: true })
    stage.configure()
    stage.at(100 * hour)
    const shop = stage.repository('shop', shopFiles)
    const billing = stage.repository('billing', billingFiles)
    earlierSessions(stage, shop, billing)
    await migration(stage, billing)
    const coder = await secondCoder(stage, await firstCoder(stage, shop))
    await colleagues(stage, shop)
    addCrowd(stage, shop, billing)
    await stage.run('setup', { agent: ['claude-code', 'codex'], yes: true })
    stage.trustCodexHooks()
    stage.at(3)
    stage.finish(coder.apiError(usageLimit(machine.now() + 3 * hour * minute))).mark('idle')
    stage.at(0)
    await stage.run('relief list', {})
    await capsuleFromLaptop(machine, shop)
  } finally {
    await stage.baton.close()
  }
}

function usageLimit(resetsAt: number): string {
  const time = new Date(resetsAt).toLocaleTimeString('en-US', { hour: 'numeric', timeZone: 'UTC' })
  return `You've hit your session limit · resets ${time.replace(/\s/, '').toLowerCase()} (UTC)`
}

function earlierSessions(stage: Stage, shop: string, billing: string): void {
  const sessions = [
    [70, shop, 'Upgrade to Node 24', 'Move the shop to Node 24.', 'It runs on Node 24, and the tests pass.'],
    [
      50,
      billing,
      'Why invoice totals differ by a cent',
      'Why is invoice 2291 a cent off?',
      'Amounts are floats. Integer cents would end it.',
    ],
    [
      27,
      shop,
      'Speed up product search',
      'Search takes two seconds. Find out why.',
      'It scanned every product. An index on `name` fixes that.',
    ],
    [
      8,
      shop,
      'Fix the flaky cart test',
      'The cart test fails now and then.',
      'It depended on the order of a `Set`. It no longer does.',
    ],
  ] as const
  for (const [hours, cwd, title, prompt, reply] of sessions) {
    stage.at(hours * hour)
    stage.finish(stage.session(cwd, title, prompt).command('npm test'), reply, 41_000)
  }
}

async function migration(stage: Stage, cwd: string): Promise<void> {
  stage.at(3 * hour)
  const script = stage.session(
    cwd,
    'Store invoice amounts as cents',
    'Migrate invoice amounts from floats to integer cents. Never run it against production.',
  )
  await stage.join(script, 'migrator', ['schema.sql', 'migrations/**'])
  stage.explore(script, invoices, 20_000, 310_000)
  stage.at(11)
  stage.edit(script, 'migrations/007-cents.sql', 'ALTER TABLE invoices ADD COLUMN cents INTEGER;\n')
  stage.finish(script, 'The column is there. Next I fill it in batches.', 331_000).mark('idle')
}

/** Returns the relief that replaced it. */
async function firstCoder(stage: Stage, cwd: string): Promise<string> {
  stage.at(5 * hour)
  const script = stage.session(
    cwd,
    'Add coupon codes to checkout',
    'Add coupon codes to checkout: a percentage or a fixed amount, one for each order.',
  )
  const as = await stage.join(script, 'coder', ['src/checkout/**', 'task:SHOP-142'])
  stage.explore(script, checkout, 20_000, 190_000)
  stage.at(4.4 * hour)
  await stage.run('checkpoint', { session: stage.finish(script).id })
  script.prompt('Do not change the payment module: it is being audited this week.')
  stage.edit(script, 'src/checkout/coupons.js', coupons)
  script.command('npm test', { output: 'pass 41\nfail 0' })
  stage.git(cwd, 'add', '-A')
  stage.git(cwd, 'commit', '-qm', 'Work out the discount of a coupon')
  await stage.run('note add', { text: 'Discounts round down, so that an order is never a cent short.', as })
  stage.at(3.6 * hour)
  await stage.run('checkpoint', { session: stage.finish(script, 'The discount works. Next, the total.', 325_000).id })
  script.mark('idle')
  stage.at(3 * hour)
  const { id } = await stage.run('relief request', { instance: as, reason: ['host_context_budget'] })
  await stage.run('relief approve', { id, yes: true, launch: false })
  return id
}

async function secondCoder(stage: Stage, relief: string): Promise<Script> {
  const script = await stage.succeed(relief)
  script.raw({ type: 'custom-title', customTitle: 'Apply coupons to the order total', sessionId: script.id })
  script.prompt('Go on. A coupon must never make the total negative, and shipping is not discounted.')
  stage.explore(script, callers.slice(0, 2), 20_000, 362_000)
  stage.at(2 * hour)
  await stage.run('checkpoint', { session: stage.finish(script).id })
  script.compact('The discount goes into total(). A fixed coupon can exceed the cart. Nothing is edited yet.')
  stage.explore(script, callers.slice(2), 22_000, 95_000)
  stage.edit(script, 'src/checkout/total.js', totalWithCoupon)
  script.command('npm test', { failed: true, output: 'not ok 17 a coupon larger than the cart\npass 43\nfail 1' })
  stage.edit(script, 'src/checkout/total.js', totalStoppingAtZero)
  script.command('npm test', { output: 'pass 44\nfail 0' })
  stage.at(50)
  stage.finish(
    script,
    'The total now takes the discount off the items only, and **stops at zero**. `npm test` passes.',
    148_000,
  )
  await stage.run('checkpoint', { session: script.id })
  stage.at(20)
  script
    .prompt('Coupons need an expiry date too.')
    .todos([
      { text: 'Take the discount off the total', status: 'completed' },
      { text: 'Refuse an expired coupon', status: 'in_progress' },
      'Show the discount on the receipt',
    ])
  stage.edit(script, 'src/checkout/coupons.js', couponsWithExpiry)
  return script.reply('An expired coupon now gives no discount. It still needs a test.', { contextTokens: 171_000 })
}

async function colleagues(stage: Stage, cwd: string): Promise<void> {
  stage.at(95)
  const reviewer = stage.session(
    cwd,
    'Review the coupon work',
    'Review what the coder changes in checkout. Only read; send it what you find.',
  )
  const as = await stage.join(reviewer, 'reviewer', [])
  stage.at(14)
  await stage.run('send', { to: 'coder', text: 'Is expiresAt in UTC? The admin form sends local time.', as })
  stage.finish(reviewer, 'I asked the coder about time zones. Nothing else so far.', 64_000).mark('idle')
  stage.at(40)
  const tester = stage.session(cwd, 'Cover checkout with tests', 'Write end-to-end tests for checkout.')
  await stage.join(tester, 'tester', ['test/**'])
  stage.at(0)
  stage.explore(tester, checkout.slice(0, 3), 20_000, 112_000)
  stage.finish(tester.command('npm test -- checkout', { pending: true })).mark('busy')
}

async function capsuleFromLaptop(machine: Machine, shop: string): Promise<void> {
  const laptop = new Stage(machineAt(machine, join(shop, '..', '..', 'laptop')))
  try {
    const cwd = join(laptop.home, 'shop')
    cpSync(join(shop, '.git'), join(cwd, '.git'), { recursive: true })
    laptop.git(cwd, 'reset', '-q', '--hard')
    laptop.at(9 * hour)
    const script = laptop.session(
      cwd,
      'Send order confirmation emails',
      'Email the customer when an order is confirmed. Plain text only.',
    )
    const as = await laptop.join(script, 'mailer', ['src/email/**'])
    laptop.edit(script, 'src/email/confirmation.js', email)
    await laptop.run('note add', { text: 'The mail sandbox takes ten messages a minute.', as })
    laptop.finish(script.todos(['Send it from confirm()']), 'The text is written. Nothing sends it yet.', 58_000)
    makePrivateFolder(join(demoCapsule(machine), '..'))
    await laptop.run('export', { session: script.id, output: demoCapsule(machine), yes: true })
  } finally {
    await laptop.baton.close()
    rmSync(laptop.home, { recursive: true, force: true, maxRetries: 5 })
  }
}
