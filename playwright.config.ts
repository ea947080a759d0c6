import { defineConfig } from '@playwright/test'

export default defineConfig({
  testDir: 'e2e',
  projects: [
    { name: 'source', testMatch: '*.spec.ts', testIgnore: ['packaged.spec.ts', '**/node_modules/**'] },
    // One worker, since each packages the app for itself.
    ...(process.platform === 'linux'
      ? [{ name: 'packaged', testMatch: ['e2e/{packaged,relief}.spec.ts'], use: { packaged: true }, workers: 1 }]
      : []),
  ],
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // Real agents on a busy machine are slow. Tests wait on conditions, so a generous limit costs a passing run nothing.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
})
