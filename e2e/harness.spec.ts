import { agents as table } from '../src-main/agents/index.ts'
import { expect, test } from './support/test.ts'

test('no agent starts outside a throwaway home', async ({ home, agents }) => {
  for (const { id, command, configVariable } of Object.values(table)) {
    const env = { [configVariable]: '/home/sam' }
    await expect(agents.run(id, 'Hello', { cwd: home.folder, env })).rejects.toThrow('Refusing to run')
    expect(() => agents.open({ argv: [command], cwd: home.folder, env })).toThrow('Refusing to run')
  }
})
