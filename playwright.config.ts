import { defineConfig } from '@playwright/test'

export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.spec.ts',
  testIgnore: '**/node_modules/**',
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // Real agents on a busy machine are slow. Tests wait on conditions, so a generous limit costs a passing run nothing.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
})
