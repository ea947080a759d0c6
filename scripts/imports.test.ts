import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../src-main/system/programs.ts'
import { makeHome } from '../src-main/testing/home.ts'

const allowed = {
  'src-main/store/a.ts': "import '../system/files.ts'",
  'src-main/agents/codex/b.ts': "import '../claude-code/hooks.ts'",
  'src-main/store/c.test.ts': "import '../testing/home.ts'",
  'src-main/desktop/d.ts': "import 'electron'",
  'src-renderer/e.ts': "import type {\n  A,\n} from '../src-main/api/operations.ts'\nexport type B = A",
}
const forbidden = {
  'src-main/store/f.ts': "import '../agents/agent.ts'",
  'src-main/agents/codex/g.ts': "export * from '../../team/claims.ts'",
  'src-main/relief/h.ts': "await import('../sync/push.ts')",
  'src-main/api/i.ts': "import '../testing/home.ts'",
  'src-main/record/n.ts': "import '../system/secrets/redact.ts'",
  'src-main/api/j.ts': "import 'electron'",
  'src-main/team/l.ts': "import type { M } from './m.ts'\nexport type L = M[]",
  'src-main/team/m.ts': "export type M = string\nawait import('./l.ts')",
  'src-renderer/k.ts': "import { a } from '../src-main/api/operations.ts'\nexport const b = a",
}

test('lint refuses each import that goes the wrong way or in a circle, and no other', async () => {
  const home = makeHome()
  onTestFinished(home.remove)
  for (const [path, code] of Object.entries({ ...allowed, ...forbidden })) home.write(join(home.folder, path), code)
  for (const path of ['biome.json', 'package.json', '.gitignore', 'scripts/imports.grit']) {
    cpSync(join(packageRoot, path), join(home.folder, path))
  }
  const biome = join(packageRoot, 'node_modules/@biomejs/biome/bin/biome')
  const { code, stdout } = await home.start([process.execPath, biome, 'lint', '--reporter=github']).done
  const refused = [...stdout.matchAll(/title=(?:plugin|lint\/suspicious\/noImportCycles),file=.*?(src-[^,]+),/g)].map(
    ([, file]) => file,
  )
  expect(refused.sort()).toEqual(Object.keys(forbidden).sort())
  expect(code).toBe(1)
})
