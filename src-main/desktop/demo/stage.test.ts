import { expect, test } from 'vitest'
import { testBaton } from '../../testing/baton.ts'
import { Stage } from './stage.ts'
import { tellStory } from './story.ts'

test('a successor is played in the profile that the person chose', async () => {
  const { home, run } = testBaton()
  await tellStory(home.machine)
  const { id } = (await run('relief list')).find(({ cause }) => cause === 'usage-limit')
  await run('relief approve', { id, profile: 'personal', yes: true, launch: false })
  const stage = new Stage(home.machine)
  const played = await stage.succeed(id)
  await stage.baton.close()
  expect(played.file).toContain('.personal')
})
