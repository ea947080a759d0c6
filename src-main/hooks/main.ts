// `baton hook AGENT` as a program of its own: it runs before every edit, so it loads nothing of the command line.
import { runHook } from './run.ts'

void runHook(process.argv.at(-1) ?? '')
