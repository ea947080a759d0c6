// Loaded into each measured process, to tell its peak memory as it ends.
const { readFileSync, writeSync } = require('node:fs')

/** On Linux `maxRSS` starts from the size of the parent, which holds a corpus. */
function peakKb() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]
}

// Threads tell it too, and the last word counts.
process.on('exit', () => writeSync(2, `\npeak kB ${peakKb()}\n`))
