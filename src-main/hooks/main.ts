// `baton hook AGENT` as a program of its own: it runs before every edit, so it loads nothing of the command line.
import { enableCompileCache } from 'node:module'

enableCompileCache()

void import('./run.ts').then(({ runHook }) => runHook(process.argv.at(-1) ?? ''))
