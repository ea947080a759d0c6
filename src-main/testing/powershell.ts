import { chmodSync, existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/**
 * Puts real PowerShell on a test home's `PATH` under its Windows name, and gives a function that runs a line in it.
 * It knows no `-WindowStyle` outside Windows, so that is taken out.
 */
export function providePowerShell(home) {
  const pwsh = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'pwsh'))
    .find((file) => existsSync(file))
  if (!pwsh) throw new Error('PowerShell (`pwsh`) is not on the PATH. `npm test` installs it.')
  const wrapper = home.write(
    join(home.root, 'powershell', 'powershell.exe'),
    `#!/bin/bash
export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_EnableDiagnostics=0
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
exec '${pwsh}' "\${@//-WindowStyle Hidden/}"
`,
  )
  chmodSync(wrapper, 0o700)
  home.env.PATH = [join(home.root, 'powershell'), home.env.PATH].join(delimiter)
  return (line, options?) => home.start([wrapper, '-NoProfile', '-NonInteractive', '-Command', line], options).done
}
