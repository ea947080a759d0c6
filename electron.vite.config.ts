import { readFileSync } from 'node:fs'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import type { Plugin } from 'vite'
import wabt from 'wabt'

// Each is a program of its own, started by path: see src-main/system/programs.ts.
const programs = {
  cli: 'src-main/cli/main.ts',
  hook: 'src-main/hooks/main.ts',
  indexer: 'src-main/catalog/indexer.ts',
  desktop: 'src-main/desktop/main.ts',
  core: 'src-main/desktop/core.ts',
}

// CommonJS starts faster than ES modules, and a sandboxed preload can be nothing else.
const output = { format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name]-[hash].cjs' } as const

const bulkRoutine: Plugin = {
  name: 'bulk.wasm',
  async generateBundle() {
    const file = 'src-main/agents/bulk.wat'
    const routine = (await wabt()).parseWat(file, readFileSync(file, 'utf8'))
    routine.validate()
    this.emitFile({ type: 'asset', fileName: 'bulk.wasm', source: routine.toBinary({}).buffer })
  },
}

export default defineConfig({
  main: {
    plugins: [bulkRoutine],
    build: {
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
