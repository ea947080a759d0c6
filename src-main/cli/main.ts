#!/usr/bin/env node
import * as nodeModule from 'node:module'

// Checked before anything else loads: on an older Node the SQLite binding crashes without a word.
if (Number.parseInt(process.versions.node, 10) < 24) {
  process.stderr.write(`baton: needs Node.js 24 or newer, and this is ${process.version}. See https://nodejs.org\n`)
  process.exit(1)
}

nodeModule.enableCompileCache()

import('./run.ts')
  .then(({ run }) => run(process.argv.slice(2)))
  .then((code) => {
    process.exitCode = code
  })
