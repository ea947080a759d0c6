import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import type { Machine } from '../../system/machine.ts'
import { programFile } from '../../system/programs.ts'
import { limitYoungMemory, startThreadsWithYoungMemory } from '../../system/v8-flags.ts'
import type { IndexerData } from './indexer.ts'
import type { IndexJob, Report } from './job.ts'

const maxThreads = 4
/** Left to itself, V8 gives each thread several times this. */
const resourceLimits = { maxYoungGenerationSizeMb: 48 }

/** Runs the jobs in worker threads, in order as far as they go. Reports come in batches, each job's in order. */
export async function runInThreads(
  { env, platform }: Machine,
  jobs: IndexJob[],
  write: (reports: Report[]) => void,
  signal?: AbortSignal,
): Promise<void> {
  const counters = new Int32Array(new SharedArrayBuffer(8))
  const workerData: IndexerData = { env: { ...env }, platform, jobs, counters }
  const length = Math.min(jobs.length, availableParallelism(), maxThreads)
  startThreadsWithYoungMemory(resourceLimits.maxYoungGenerationSizeMb / 3)
  const workers = Array.from({ length }, () => new Worker(programFile('indexer'), { workerData, resourceLimits }))
  const stop = (): Promise<unknown> =>
    Promise.all(workers.map((worker) => worker.removeAllListeners('message').terminate()))
  const run = (worker: Worker): Promise<unknown> =>
    new Promise((resolve, reject) => {
      worker.on('error', reject).on('exit', resolve)
      worker.on('message', (reports: Report[]) => {
        try {
          write(reports)
        } catch (error) {
          reject(error)
        }
        Atomics.sub(counters, 1, 1)
        Atomics.notify(counters, 1)
      })
    })
  signal?.addEventListener('abort', stop)
  try {
    await Promise.all(workers.map(run))
    signal?.throwIfAborted()
  } finally {
    signal?.removeEventListener('abort', stop)
    await stop()
    limitYoungMemory()
  }
}
