import { globSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expandHome, homeFolder, type Machine } from '../system/machine.ts'
import { isHostName } from './ssh.ts'

/** They serve git, and give no shell. */
const forges = /(^|\.)(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|dev\.azure\.com|sr\.ht)$/i

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8')
  } catch {
    // These are only suggestions, and `ssh` itself says what is wrong with its config.
    return ''
  }
}

/** The hosts that the person's SSH config names outright. It is only read: `ssh -G` would run its `Match exec` lines. */
export function listConfiguredHosts(machine: Machine): string[] {
  const folder = join(homeFolder(machine), '.ssh')
  const hosts = new Set<string>()
  const seen = new Set<string>()
  function read(file: string): void {
    if (seen.has(file)) return
    seen.add(file)
    let block: string[] = []
    for (const [, key = '', rest = ''] of readOrEmpty(file).matchAll(/^[ \t\ufeff]*(\w+)[ \t=]+(.*)$/gm)) {
      const values = [...rest.replace(/(^|\s)#.*/, '').matchAll(/"([^"]*)"|(\S+)/g)].map(([, a, b]) => a ?? b ?? '')
      const keyword = key.toLowerCase()
      if (keyword === 'host' || keyword === 'match') block = keyword === 'host' ? values : []
      if (keyword === 'host') for (const name of block) if (isHostName(name) && !forges.test(name)) hosts.add(name)
      if ((keyword === 'user' && values[0] === 'git') || (keyword === 'hostname' && forges.test(values[0] ?? '')))
        for (const name of block) hosts.delete(name)
      if (keyword !== 'include') continue
      const patterns = values.map((pattern) => resolve(folder, expandHome(machine, pattern)))
      for (const included of patterns.flatMap((pattern) => globSync(pattern).sort())) read(included)
    }
  }
  read(join(folder, 'config'))
  return [...hosts]
}
