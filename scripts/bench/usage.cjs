// Loaded into each measured process, to tell its peak memory as it ends.
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () => require('node:fs').writeSync(2, `\npeak kB ${process.resourceUsage().maxRSS}\n`))
}
