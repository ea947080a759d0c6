import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'

// Each is a program of its own, started by path: see src-main/system/programs.ts.
const programs = {
  cli: 'src-main/cli/main.ts',
  hook: 'src-main/hooks/main.ts',
  scanner: 'src-main/system/secrets/scanner.ts',
  indexer: 'src-main/catalog/indexing/indexer.ts',
  desktop: 'src-main/desktop/main.ts',
  core: 'src-main/desktop/core.ts',
}

// CommonJS starts faster than ES modules, and a sandboxed preload can be nothing else.
const output = { format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name]-[hash].cjs' } as const

export default defineConfig({
  main: {
    build: {
      // The command line must run in cloud containers, which have nothing newer.
      target: 'node22',
      license: true,
      rolldownOptions: { input: programs, output },
    },
  },
  preload: { build: { rolldownOptions: { input: { preload: 'src-main/desktop/preload.ts' }, output } } },
  renderer: {
    root: 'src-renderer',
    plugins: [react()],
    build: {
      license: true,
      minify: true,
      chunkSizeWarningLimit: 2000,
      assetsInlineLimit: 0,
      rolldownOptions: { input: 'src-renderer/index.html' },
    },
  },
})
