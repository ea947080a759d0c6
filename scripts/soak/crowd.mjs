import assert from 'node:assert/strict'
import Database from 'better-sqlite3'
import { backupFile } from '../../src-main/store/store.ts'
import { listProblems } from '../../src-main/system/problems.ts'
import { Device, seeded } from './device.mjs'

const processes = 16
/** Few, so that most claims and reliefs meet a rival. Those under `src` overlap. */
const targets = ['src', 'src/cart.js', 'src/*.js', 'task:A', 'task:B']
const members = 4

/** All that a process may be told when it loses a race. */
const fairRefusals = {
  claim: /is claimed by|was replaced/,
  release: /was replaced/,
  'relief request': /was replaced/,
  'relief approve': /already approved|changed since|was replaced/,
}

class Crowd {
  device = new Device()
  sent = []
  approved = []
  tally = { commands: 0, refused: 0, claims: 0 }

  /** Undefined for a fair refusal. */
  async ask(command, ...args) {
    const { code, stdout, stderr } = await this.device.cli([...command.split(' '), ...args, '--json'])
    this.tally.commands++
    const fair = code === 0 ? stderr === '' : code === 1 && fairRefusals[command]?.test(stderr)
    assert.ok(fair, `${command} exited with ${code}: ${stderr}`)
    if (code === 0) return JSON.parse(stdout)
    this.tally.refused++
  }

  /** Who works as a member now. No moment may show two holders of one thing. */
  async look(member) {
    const { instances, claims } = await this.device.run('status')
    const holders = Map.groupBy(claims, ({ target }) => (target.startsWith('src') ? 'src' : target))
    for (const [target, held] of holders) assert.equal(new Set(held.map(({ holder }) => holder)).size, 1, target)
    const working = instances.filter(({ id, state }) => id.startsWith(`${member}#`) && state !== 'replaced')
    assert.equal(working.length, 1, member)
    return { id: working[0].id, held: claims.filter(({ holder }) => holder === working[0].id) }
  }

  async claim(member, random) {
    const { id, held } = await this.look(member)
    if (held.length > 1) await this.ask('release', '--all', '--as', id)
    else if (await this.ask('claim', targets[random.below(targets.length)], '--as', id)) this.tally.claims++
  }

  async send(member, random) {
    const text = `Message ${random.text(16)}`
    await this.ask('send', random.below(2) ? member : (await this.look(member)).id, text)
    this.sent.push(`${member} ${text}`)
  }

  async relieve(member) {
    const relief = await this.ask('relief request', (await this.look(member)).id)
    const approval = relief && (await this.ask('relief approve', relief.id, '--yes', '--no-launch'))
    if (approval) this.approved.push(approval.predecessor)
  }

  async check(names) {
    const { device, sent, approved } = this
    const received = []
    for (const member of names) {
      const inbox = await device.run('inbox', '--as', (await this.look(member)).id)
      received.push(...inbox.map(({ text }) => `${member} ${text}`))
    }
    assert.deepEqual(received.sort(), sent.toSorted(), 'each message arrives once')
    const replaced = (await device.run('status')).instances.filter(({ state }) => state === 'replaced')
    assert.deepEqual(replaced.map(({ id }) => id).sort(), approved.toSorted(), 'each instance is replaced once')
    const backup = new Database(backupFile(device.home.machine), { readonly: true })
    const copied = backup.prepare('SELECT count(*) FROM messages').pluck().get()
    backup.close()
    assert.equal(copied, sent.length, 'the backup holds every message')
    assert.deepEqual(listProblems(device.home.machine), [])
    await device.verify()
  }
}

/** Waits for them all even if one fails, so that no process outlives its home. */
async function together(work) {
  const results = await Promise.allSettled(Array.from({ length: processes }, (_, index) => work(index)))
  const failure = results.find(({ status }) => status === 'rejected')
  if (failure) throw failure.reason
}

/** Sixteen processes at a time, which begin in a home with neither database. */
export async function crowd({ seed, turns }) {
  const team = new Crowd()
  const names = Array.from({ length: processes }, (_, index) => `member-${index}`)
  try {
    const sessions = names.map((name) => team.device.session().prompt(`Work as ${name}.`).reply('On it.'))
    await together((index) => team.ask('join', names[index], '--session', sessions[index].id))
    await together(async (index) => {
      const random = seeded(`${seed} ${index}`)
      for (let turn = 0; turn < turns; turn++) {
        const action = ['claim', 'send', 'relieve'][(index + turn) % 3]
        await team[action](names[random.below(members)], random)
      }
    })
    await team.check(names)
    return { ...team.tally, messages: team.sent.length, reliefs: team.approved.length }
  } finally {
    team.device.remove()
  }
}
