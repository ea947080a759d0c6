import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import type { Machine } from '../../system/machine.ts'
import { Batcher, type IndexJob, runJob } from './job.ts'

export interface IndexerData extends Pick<Machine, 'env' | 'platform'> {
  jobs: IndexJob[]
  /** Shared by all threads: the next job to take, and the number of batches that wait to be written. */
  counters: Int32Array
}

const nextJob = 0
const unwritten = 1

async function work({ env, platform, jobs, counters }: IndexerData, port: MessagePort): Promise<void> {
  const machine: Machine = { env, platform, now: Date.now }
  const batcher = new Batcher((reports) => {
    // Waiting for the writer keeps memory bounded.
    while (Atomics.load(counters, unwritten) > 3)
      Atomics.wait(counters, unwritten, Atomics.load(counters, unwritten), 50)
    Atomics.add(counters, unwritten, 1)
    const texts = reports.flatMap((report) => (report.type === 'page' ? [report.events, report.words] : []))
    // A short text lies in a buffer that it shares with others, which cannot be given away.
    port.postMessage(
      reports,
      texts.flatMap((text) => (text && text.length === text.buffer.byteLength ? text.buffer : [])),
    )
  })
  const take = (): IndexJob | undefined => jobs[Atomics.add(counters, nextJob, 1)]
  for (let job = take(); job; job = take()) await runJob(machine, job, (report) => batcher.add(report))
  batcher.send()
}

if (parentPort) void work(workerData, parentPort)
