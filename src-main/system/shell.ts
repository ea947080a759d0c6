type Platform = NodeJS.Platform

/** One word for PowerShell on Windows, and elsewhere for sh, bash, zsh and fish alike. */
export function quote(platform: Platform, word: string): string {
  if (platform === 'win32') {
    // PowerShell also ends a string at a curly quote.
    return /^(--)?[a-z][\w-]*$/i.test(word) ? word : `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`
  }
  // Backslashes go outside the quotes, since fish reads them inside.
  return /^[\w/.:,+@-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`
}

export function commandLine(platform: Platform, argv: readonly string[]): string {
  const line = argv.map((word) => quote(platform, word)).join(' ')
  return platform === 'win32' && line.startsWith("'") ? `& ${line}` : line
}

interface Command {
  argv: readonly string[]
  cwd: string
  env: Readonly<Record<string, string>>
}

function posixLine({ argv, cwd, env }: Command): string {
  const word = (text: string): string => quote('linux', text)
  return [
    `cd ${word(cwd)} &&`,
    ...Object.entries(env).map(([name, value]) => `${name}=${word(value)}`),
    commandLine('linux', argv),
  ].join(' ')
}

function powerShellLine({ argv: [program = '', ...args], cwd, env }: Command): string {
  const text = (value: string): string => quote('win32', value).replace(/^[^'].*/, "'$&'")
  // Windows PowerShell hands a program its arguments unescaped, and later versions are told to do the same.
  const escaped = (value: string): string => String.raw`(${value} -replace '(\\*)"', '$1$1\"')`
  // It also drops an empty one.
  const words = args.map((word) => (word.includes('"') ? escaped(text(word)) : quote('win32', word || '""')))
  const steps = [
    `Set-Location -LiteralPath ${text(cwd)} -ErrorAction Stop`,
    "$PSNativeCommandArgumentPassing = 'Legacy'",
    ...Object.entries(env).map(([name, value]) => `$env:${name} = ${text(value)}`),
    [commandLine('win32', [program]), ...words].join(' '),
  ]
  return `& { ${steps.join('; ')} }`
}

/** A line to paste into a shell. */
export const launchLine = (platform: Platform, launch: Command): string =>
  platform === 'win32' ? powerShellLine(launch) : posixLine(launch)
