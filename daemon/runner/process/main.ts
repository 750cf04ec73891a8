// The entry point of a runner process.

import { systemClock } from '../../clock.ts'
import { tuneEngine } from '../../v8-flags.ts'
import { describeError, sourceLine } from '../failure.ts'
import { startHost } from '../host/host.ts'
import type { HostContext } from '../host/host-context.ts'
import type { ToDaemon } from '../protocol.ts'
import { type Message, Rpc } from '../rpc.ts'
import { writeCrashReport } from './crash-report.ts'
import { loadedSources, loadPlugin } from './loader.ts'
import type { Trial } from './trial.ts'
import { startWatchdog } from './watchdog.ts'

export type Inbound = Message[] | { stallTimeout: number }

const die = () => process.kill(process.pid, 'SIGKILL')

// A plugin that looks for a parent to talk to must not find the daemon.
const send = process.send?.bind(process)
process.send = undefined
const daemon: ToDaemon = new Rpc((messages) => send?.(messages), systemClock)

process.on('disconnect', die)
// Ctrl-C and service managers signal the whole group; the daemon decides when its runners end.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {})
process.on('uncaughtException', (error) => {
  writeCrashReport({ cause: `an error was thrown outside any call: ${describeError(error)}` })
  die()
})
process.on('exit', (code) => {
  const line = sourceLine(new Error().stack)
  writeCrashReport({ cause: `it called process.exit(${code})${line ? ` (${line})` : ''}` })
})

tuneEngine()
let trial: Promise<Trial> | undefined
const host: HostContext = {
  daemon,
  clock: systemClock,
  load: async (code) => (trial && code.sources ? (await trial).load(code) : loadPlugin(code)),
  loadedSources,
  reportStep: (step) => writeCrashReport({ step }),
}
startHost(host)
daemon.handle({
  beginTrial(setup) {
    trial = import('./trial.ts').then(({ Trial }) => new Trial(setup, host))
  },
  finishTrial: async (wantsCursor) => (await trial)?.finish(wantsCursor),
})
let watchdog: ReturnType<typeof startWatchdog> | undefined
process.on('message', (message: Inbound) => {
  if (Array.isArray(message)) return daemon.receive(message)
  // Not before it has work, when the thread would take a core from a command that is still loading.
  const [memory, parent, lease] = process.argv.slice(2).map(Number) as [number, number, number]
  watchdog ??= startWatchdog({ memory, parent, lease })
  watchdog.setStallTimeout(message.stallTimeout)
})
