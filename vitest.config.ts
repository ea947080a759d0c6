import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['{src-main,src-renderer,scripts}/**/*.test.ts'],
    tags: [{ name: 'programs', description: 'Needs tmux, age, sshd, SeaweedFS, PowerShell or actionlint.' }],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    coverage: {
      include: ['src-main/**/*.ts', 'src-renderer/**/*.{ts,tsx}'],
      exclude: ['src-main/testing'],
      reportOnFailure: true,
      reporter: ['text-summary', 'html', 'json-summary'],
    },
  },
})
