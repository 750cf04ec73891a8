// Runs beside the plugins, where none of them can block it.
import { workerData } from 'node:worker_threads'
import { writeCrashReport } from './crash-report.ts'
import { BEAT_MS, LEASE_FD, type Watch } from './watchdog.ts'

const { memory, parent, lease, pulse } = workerData as Watch
const die = () => process.kill(process.pid, 'SIGKILL')

/** The inspector interrupts running code, so it can say where a loop is spinning. */
async function dieOf(cause: string): Promise<void> {
  clearInterval(timer)
  writeCrashReport({ cause })
  setTimeout(die, 500)
  const { Session } = await import('node:inspector')
  const { sourceLine } = await import('../failure.ts')
  const session = new Session()
  session.connectToMainThread()
  session.post('Runtime.evaluate', { expression: 'new Error().stack' }, (_error, reply) => {
    const line = sourceLine(reply?.result.value)
    if (line) writeCrashReport({ cause: `${cause} (${line})` })
    die()
  })
}

let leasedUntil = lease || Number.POSITIVE_INFINITY
if (lease) {
  const { Socket } = await import('node:net')
  const { createInterface } = await import('node:readline')
  createInterface({ input: new Socket({ fd: LEASE_FD }) }).on('line', (until) => {
    leasedUntil = Number(until)
  })
}

let [lastBeat, missed] = [0, 0]
const timer = setInterval(() => {
  if (process.ppid !== parent || Date.now() > leasedUntil) die()
  const [beat, stallTimeout] = [Atomics.load(pulse, 0), Atomics.load(pulse, 1)]
  // Counting beats, not time, forgives a machine that was asleep.
  missed = beat === lastBeat ? missed + 1 : 0
  lastBeat = beat
  if (stallTimeout > 0 && missed * BEAT_MS > stallTimeout + BEAT_MS) {
    void dieOf(`it was busy for ${stallTimeout / 1000}s without a pause`)
  } else if (process.memoryUsage.rss() > memory) {
    void dieOf(`it used more than the runner's ${Math.round(memory / 1e6)}MB of memory`)
  }
}, BEAT_MS)
