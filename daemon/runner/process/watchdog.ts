import { Worker } from 'node:worker_threads'
import { builtPath } from '../../installation.ts'

export const BEAT_MS = 100
/** Renewals of the lease come by a pipe of their own, since the main thread may be busy. */
export const LEASE_FD = 5

export interface Watch {
  /** The most resident memory, in bytes. */
  memory: number
  /** The daemon's process id. */
  parent: number
  /** When its daemon's lease in a cluster runs out, unless it is renewed; or 0. */
  lease: number
  /** `[heartbeats, stall timeout in milliseconds]`, written by the main thread. */
  pulse: Int32Array
}

/** Starts the thread that ends this process when it must. It starts even if this thread is then blocked. */
export function startWatchdog(limits: Omit<Watch, 'pulse'>) {
  const pulse = new Int32Array(new SharedArrayBuffer(8))
  const workerData: Watch = { ...limits, pulse }
  new Worker(builtPath('daemon/runner/process/watchdog-thread.js'), {
    workerData,
    execArgv: [],
  })
  setInterval(() => Atomics.add(pulse, 0, 1), BEAT_MS).unref()
  return {
    setStallTimeout: (ms: number) => void Atomics.store(pulse, 1, Math.min(ms, 2 ** 31 - 1)),
  }
}
