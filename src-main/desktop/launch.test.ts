import { expect, test } from 'vitest'
import { autostartEntry, loginFault, parseArguments } from './launch.ts'

test('takes capsules by relative path or URL, and leaves switches out', () => {
  expect(parseArguments(['--no-sandbox', 'a b.baton', 'file:///tmp/%C3%A9.baton', '--hidden'], '/work')).toEqual({
    demo: false,
    hidden: true,
    files: ['/work/a b.baton', '/tmp/é.baton'],
  })
})

test('an autostart entry keeps an awkward path as one word', () => {
  expect(autostartEntry(['/opt/my "apps"/$x 100%/baton', '--hidden'])).toContain(
    String.raw`Exec="/opt/my \\"apps\\"/\\$x 100%%/baton" "--hidden"`,
  )
})

test('a login item that the system did not take is reported', () => {
  expect(loginFault('darwin', { openAtLogin: true, status: 'enabled' })).toBeUndefined()
  expect(loginFault('darwin', { openAtLogin: false, status: 'not-found' })).toContain('not signed')
  expect(loginFault('darwin', { openAtLogin: false, status: 'requires-approval' })).toContain('once you allow it')
  expect(loginFault('win32', { openAtLogin: true, executableWillLaunchAtLogin: true })).toBeUndefined()
  expect(loginFault('win32', { openAtLogin: true, executableWillLaunchAtLogin: false })).toContain('Startup')
})
