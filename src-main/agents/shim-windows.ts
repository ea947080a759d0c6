import { argumentsVariable } from '../system/detach.ts'
import { quote } from '../system/shell.ts'

// Windows has three shells, and each gets a shim of its own: see `shimTexts`.

interface Paths {
  data: string
  runtime: string
  cli: string
}

export const withForwardSlashes = (path: string): string => path.replaceAll('\\', '/')

/** For hooks and MCP servers, whose arguments are plain. `%*` would cut any other text at a line break. */
export function batchShim({ data, runtime, cli, hook }: Paths & { hook: string }, hookOnDisk: string): string {
  const literal = (text: string): string => text.replaceAll('%', '%%')
  return [
    '@echo off',
    'setlocal DisableDelayedExpansion',
    // cmd reads this file in the console's code page, and a user's name may lie outside it.
    ...(/[^ -~]/.test(data + runtime + cli) ? ['chcp 65001 >nul'] : []),
    `set "BATON_HOME=${literal(data)}"`,
    'set ELECTRON_RUN_AS_NODE=1',
    `set "program=${literal(cli)}"`,
    `if "%~1"=="hook" set "program=${literal(hook)}"`,
    `if "%~1"=="hook" if not exist "${literal(hookOnDisk)}" exit /b 0`,
    `"${literal(runtime)}" "%program%" %*`,
    '',
  ].join('\r\n')
}

/** Without the byte order mark, Windows PowerShell reads a script in the local code page. */
export function powerShellShim({ data, runtime, cli }: Paths): string {
  const start = `& ${quote('win32', runtime)} ${quote('win32', cli)} | Write-Output`
  return `\ufeff# The arguments go as JSON, since Windows PowerShell drops quotes on the way to a program.
$words = ConvertTo-Json -Compress -InputObject @($args | ForEach-Object { $_ -join ',' })
$set = @{ BATON_HOME = ${quote('win32', data)}; ELECTRON_RUN_AS_NODE = '1'; ${argumentsVariable} = $words }
$before = @{}
$console = $null
# A sandbox may forbid this, and there may be no console.
try {
  $OutputEncoding = New-Object Text.UTF8Encoding $false
  $console, [Console]::OutputEncoding = [Console]::OutputEncoding, $OutputEncoding
} catch { $console = $null }
try {
  foreach ($name in $set.Keys) {
    $before[$name] = (Get-Item "env:$name" -ErrorAction Ignore).Value
    Set-Item "env:$name" $set[$name]
  }
  # Only in a pipeline does PowerShell wait for a program that can have a window.
  if ($MyInvocation.ExpectingInput) { $input | ${start} }
  else { ${start} }
} finally {
  foreach ($name in $before.Keys) { Set-Item "env:$name" $before[$name] }
  if ($console) { [Console]::OutputEncoding = $console }
}
exit $LASTEXITCODE
`.replaceAll('\n', '\r\n')
}

/**
 * A program's path as one word that PowerShell and Git Bash both run. It must not start with a quote, which PowerShell
 * takes for text, so only the folders that need it are quoted.
 */
export function wordForBothShells(path: string): string {
  const quoteFolder = (name: string): string =>
    /^[\p{L}\p{N}_.:-]*$/u.test(name) ? name : /['\u2018-\u201b]/.test(name) ? `"${name}"` : `'${name}'`
  const word = withForwardSlashes(path).split('/').map(quoteFolder).join('/')
  // No quoting of such a path works in both shells, so use PowerShell's: every agent on Windows has it.
  return /"[^"/]*[$`\u201c-\u201e][^"/]*"/.test(word) ? `& ${quote('win32', path)}` : word
}
