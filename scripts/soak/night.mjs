// A night under a standing order, as a scene of scenes.mjs. Its rounds: three sessions reach a limit, their successors
// reach theirs, and the limits reset. What is killed is the process that a hook starts.
import assert from 'node:assert/strict'
import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../../src-main/agents/envelope.ts'
import { hour } from '../../src-main/system/time.ts'
import { nightHome } from '../../src-main/testing/night.ts'

export async function night(device, _other, random) {
  const { home } = device
  const { bin, workFolder, terminal, started, sessionOf } = nightHome(home)
  for (const name of ['claude', 'codex'])
    appendFileSync(
      join(bin, name),
      `exec '${process.execPath}' '${join(import.meta.dirname, 'agent.mjs')}' ${name} "$@"\n`,
    )
  await device.run('profiles', 'add', 'claude-code', workFolder, '--name', 'work')
  await device.run('settings', '--terminal', terminal)
  await device.run('orders', 'add', 'work', 'codex', '--hand-back', '--yes')
  const limited = []
  let [round, works] = [0, []]

  async function beginWork(member) {
    const said = [`Do task ${random.text(8)}.`, `Never touch ${random.text(8)}.`]
    const session = device.session().prompt(said[0]).reply('On it.').prompt(said[1])
    const { instance } = await device.run('join', member, '--session', session.id)
    await device.run('claim', `task:${member}`, '--as', instance)
    return { member, said, original: instance, session }
  }

  /** Each piece of work has one instance that is not replaced, and that one holds its claim. */
  async function holders() {
    const { instances, claims } = await device.run('status')
    return works.map(({ member }) => {
      const live = instances.filter(({ id, state }) => id.startsWith(`${member}#`) && state !== 'replaced')
      const holding = claims.filter(({ target }) => target === `task:${member}`).map(({ holder }) => holder)
      assert.deepEqual([live.length, holding], [1, [live[0].id]])
      return live[0]
    })
  }
  const scriptOf = ({ id }) => device.open(({ store }) => sessionOf(store, id))

  return async () => {
    const phase = round++ % 3
    if (phase === 0) works = []
    for (let n = 0; phase === 0 && n < 3; n++) works.push(await beginWork(`coder${round}x${n}`))
    const before = await holders()
    if (phase < 2) {
      for (const [index, holder] of before.entries()) {
        const text = `Also ${random.text(8)}.`
        works[index].said.push(text)
        limited.push((await scriptOf(holder)).prompt(text).usageLimit({ resetsAt: Date.now() + hour }))
      }
    } else {
      // The runner's clock is real, so the resets are moved into the past.
      const resetsAt = Date.now() - 1000
      for (const session of limited.splice(0)) session.usageLimit({ resetsAt })
      await device.open(({ store }) => store.run('UPDATE reliefs SET resets_at = min(resets_at, ?)', resetsAt))
    }
    await device.run('relief', 'list')
    const startsBefore = started().length
    return {
      device,
      args: ['maintain', '--on', 'stop', before[0].session],
      intact: holders,
      async complete() {
        const starts = started().slice(startsBefore)
        assert.equal(starts.length, 3, `${starts.join('\n')}\n${JSON.stringify(await device.run('orders', 'steps'))}`)
        for (const [index, holder] of (await holders()).entries()) {
          const { original, said } = works[index]
          const start = starts.find((line) => line.includes(holder.session))
          assert.match(start, [/^claude \S+claude-work /, /^codex /, /^claude +--resume/][phase])
          assert.ok(start.endsWith(prompts.takeOver), start)
          assert.equal(holder.id === original, phase === 2)
          const transcript = readFileSync((await scriptOf(holder)).file, 'utf8')
          for (const text of said) assert.ok(transcript.includes(text), `${holder.id} was never told "${text}"`)
          if (phase === 2) assert.equal(transcript.split('<baton-packet to=').length, 2)
        }
      },
    }
  }
}
