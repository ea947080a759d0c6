/** Takes an address as a git host shows it. `host:path` starts in the account's home, except for a host's `git` account. */
export const gitTargetOf = (address: string): string =>
  address
    .trim()
    .replace(/^(git@[^/:]+):\/?/, 'ssh://$1/')
    .replace(/^([^/:]+):(?!\/\/)(\/|~\/)?/, (_, host, start) => `ssh://${host}${start === '/' ? '/' : '/~/'}`)
    .replace(/^(git\+)?/i, 'git+')
