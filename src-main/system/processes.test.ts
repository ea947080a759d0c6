import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, test } from 'vitest'
import {
  isAlive,
  parseLsof,
  parseProcLocks,
  parseProcStat,
  parsePs,
  parseWindowsListing,
  processAncestors,
  processStart,
} from './processes.ts'

// Linux has `ps` too, so the way that macOS takes runs there as well.
const platforms = [...new Set([process.platform, 'darwin'])]

test.each(platforms)('follows a real process from start to end, as on %s', async (platform) => {
  const machine = { platform, env: { PATH: '/usr/bin:/bin' }, now: Date.now }
  const child = spawn('cat', { env: machine.env })
  const { pid } = child
  const start = processStart(machine, pid)

  expect(isAlive(machine, { pid, start })).toBe(true)
  expect(isAlive(machine, { pid, start: '1' })).toBe(false)
  expect(
    processAncestors(machine, pid)
      .slice(0, 2)
      .map((ancestor) => ancestor.pid),
  ).toEqual([process.pid, process.ppid])
  child.kill('SIGKILL')
  await once(child, 'exit')
  expect(isAlive(machine, { pid, start })).toBe(false)
  expect(processStart(machine, pid)).toBeUndefined()
})

test('reads /proc whatever a program is called, and takes a zombie for ended', () => {
  const stat = (state) => `41 (a) R (b) ${state} 7 41 41 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 1 0 81934 2 3`
  expect(parseProcStat(stat('S'))).toEqual({ pid: 41, parent: 7, start: '81934' })
  expect(parseProcStat(stat('Z'))).toBeUndefined()
  const locks =
    '1: POSIX  ADVISORY  READ 9 fe:00:11 0 EOF\n2: FLOCK  ADVISORY  WRITE 41 fe:00:22 0 EOF\n2: -> FLOCK  ADVISORY  WRITE 42 fe:00:22 0 EOF\n'
  expect([...parseProcLocks(locks)]).toEqual([['22', 41]])
})

test('reads the listings of macOS and Windows', () => {
  expect(parsePs('   41     1 Ss+  Fri Dec  4 05:00:07 2026    \n   42    41 Z    Fri Dec  4 05:00:08 2026\n')).toEqual(
    [{ pid: 41, parent: 1, start: String(Date.UTC(2026, 11, 4, 5, 0, 7)) }],
  )
  expect(parseWindowsListing('4120 880 1798171204944\r\nAccess denied\r\n')).toEqual([
    { pid: 4120, parent: 880, start: '1798171204944' },
  ])
  expect([...parseLsof('p41\nf9\nn/a b.lock\nf10\nn/c.lock\n')]).toEqual([
    ['/a b.lock', 41],
    ['/c.lock', 41],
  ])
})
