// Loaded before the command line. Counts its steps: each write to a database or a file, and each run of git.
// FAULT is `kill:N` (die at step N), `tell:N` (announce step N, for the parent to kill) or `full:N` (no room from N on).
const fs = require('node:fs')
const childProcess = require('node:child_process')
const Database = require('node:module').createRequire(process.argv[1])('better-sqlite3')

const [fault, at] = process.env.FAULT.split(':')
const report = (text) => fs.writeSync(2, `soak: ${text}\n`)
const noRoom = {
  database: () => new Database.SqliteError('database or disk is full', 'SQLITE_FULL'),
  file: () => Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC', syscall: 'write' }),
}
let steps = 0

function step(kind, needsRoom) {
  steps++
  if (fault === 'full') {
    if (steps >= Number(at) && needsRoom) throw noRoom[kind]()
  } else if (steps === Number(at)) {
    report(kind)
    if (fault === 'kill') process.kill(process.pid, 'SIGKILL')
  }
}

function count(owner, names, kind, needsRoom, { rejects = false } = {}) {
  for (const name of names) {
    const real = owner[name]
    owner[name] = function (...values) {
      try {
        step(kind, needsRoom(this))
      } catch (error) {
        if (rejects) return Promise.reject(error)
        throw error
      }
      return real.apply(this, values)
    }
  }
}

const [always, never] = [() => true, () => false]
const statement = Object.getPrototypeOf(new Database(':memory:').prepare('SELECT 1'))
count(statement, ['run'], 'database', ({ source }) => !/^(BEGIN|ROLLBACK|SAVEPOINT|RELEASE|COMMIT)/.test(source))
count(fs, ['writeFileSync', 'appendFileSync', 'copyFileSync', 'fsyncSync'], 'file', always)
count(fs, ['renameSync', 'rmSync'], 'file', never)
count(fs.promises, ['writeFile', 'copyFile'], 'file', always, { rejects: true })
count(fs.promises, ['rename', 'link', 'rm'], 'file', never, { rejects: true })
count(childProcess, ['spawn'], 'git', never)

const { open } = fs.promises
fs.promises.open = async (...values) => {
  const handle = await open(...values)
  count(handle, ['writeFile', 'sync'], 'file', always, { rejects: true })
  return handle
}

process.on('exit', () => report(`${steps} steps`))
