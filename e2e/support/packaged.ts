import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { FuseV1Options, FuseVersion, flipFuses, getCurrentFuseWire } from '@electron/fuses'
import { packageRoot } from '../../src-main/system/programs.ts'

/** Packages the built app as a Linux folder outside the checkout. `fuses` are as they ship. The caller calls `remove`. */
export async function packageApp() {
  const folder = mkdtempSync(join(tmpdir(), 'baton-package-'))
  const script = join(packageRoot, 'scripts/package.mjs')
  execFileSync(process.execPath, [script, '--linux', '--dir', `-c.directories.output=${folder}`], { stdio: 'pipe' })
  const program = join(
    folder,
    process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`,
    'baton-app',
  )
  const wire = await getCurrentFuseWire(program)
  const fuses = Object.keys(FuseV1Options).filter((name) => wire[FuseV1Options[name]] === '1'.charCodeAt(0))
  // Playwright drives Electron through the inspector, which the shipped app does not have.
  await flipFuses(program, { version: FuseVersion.V1, [FuseV1Options.EnableNodeCliInspectArguments]: true })
  return { program, fuses, remove: () => rmSync(folder, { recursive: true, force: true }) }
}
