import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import type { Machine } from '../system/machine.ts'
import { type Job, type Report, runJob } from './job.ts'

export interface IndexerData extends Pick<Machine, 'env' | 'platform'> {
  jobs: Job[]
  /** Shared by all threads: the next job to take, and the number of batches that wait to be written. */
  counters: Int32Array
}

const nextJob = 0
const unwritten = 1
const batchText = 3_000_000
const batchMs = 400

async function work({ env, platform, jobs, counters }: IndexerData, port: MessagePort): Promise<void> {
  const machine: Machine = { env, platform, now: Date.now }
  let batch: Report[] = []
  let text = 0
  let sentAt = machine.now()

  function send(): void {
    // Waiting for the writer keeps memory bounded.
    while (Atomics.load(counters, unwritten) > 3)
      Atomics.wait(counters, unwritten, Atomics.load(counters, unwritten), 50)
    Atomics.add(counters, unwritten, 1)
    port.postMessage(batch)
    batch = []
    text = 0
    sentAt = machine.now()
  }

  function report(one: Report): void {
    batch.push(one)
    if (one.type === 'page') text += one.events.length
    if (text > batchText || machine.now() - sentAt > batchMs) send()
  }

  const take = (): Job | undefined => jobs[Atomics.add(counters, nextJob, 1)]
  for (let job = take(); job; job = take()) await runJob(machine, job, report)
  send()
}

if (parentPort) void work(workerData, parentPort)
