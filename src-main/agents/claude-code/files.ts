import { existsSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { listSessionFiles, type SessionFile, type SessionFiles } from '../files.ts'

const endBytes = 512 * 1024

/** Once a session has a plan, every later record names its `slug`. So reading the transcript's two ends is enough. */
async function readPlanSlugs(transcript: string): Promise<Set<string>> {
  await using handle = await open(transcript)
  const { size } = await handle.stat()
  const slugs = new Set<string>()
  for (const position of new Set([0, Math.max(0, size - endBytes)])) {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(endBytes), 0, endBytes, position)
    for (const [, slug] of buffer.toString('latin1', 0, bytesRead).matchAll(/"slug": ?"([\w-]+)"/g)) {
      slugs.add(slug as string)
    }
  }
  return slugs
}

async function findPlans(folder: string, transcript: string): Promise<SessionFile[]> {
  return [...(await readPlanSlugs(transcript))]
    .map((slug) => ({ role: 'plan' as const, path: `${slug}.md`, file: join(folder, `${slug}.md`) }))
    .filter(({ file }) => existsSync(file))
}

export const files: SessionFiles = {
  async list({ id, file }) {
    const root = join(file, '..', '..', '..')
    const beside = listSessionFiles('side', join(dirname(file), id))
    return [
      { role: 'transcript', path: basename(file), file },
      ...beside.flatMap((side): SessionFile[] => {
        const [, path] = side.path.match(/^subagents\/(.+)/s) ?? []
        // That folder logs compaction requests, each a copy of the conversation.
        if (path?.startsWith('model-calls/')) return []
        return [path ? { ...side, role: 'subagent', path } : side]
      }),
      ...listSessionFiles('task', join(root, 'tasks', id)).filter(({ path }) => !path.endsWith('.lock')),
      ...(await findPlans(join(root, 'plans'), file)),
      ...listSessionFiles('history', join(root, 'file-history', id)),
    ]
  },
}
