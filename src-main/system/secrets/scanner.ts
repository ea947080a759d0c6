import { parentPort } from 'node:worker_threads'
import { secretsIn } from './redact.ts'

// A thread that answers each piece of text with the secrets in it.
parentPort?.on('message', (text: string) => parentPort?.postMessage(secretsIn(text)))
