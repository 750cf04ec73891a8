import { deferred } from '../async.ts'
import type { Clock } from '../clock.ts'
import { FailureError } from './failure.ts'
import { startHost } from './host/host.ts'
import type { HostContext } from './host/host-context.ts'
import type { Launcher, LaunchOptions, Runner, RunnerExit } from './launcher.ts'
import type { ToDaemon, ToRunner } from './protocol.ts'
import { type Message, Rpc } from './rpc.ts'

/** `dead` aborts when the runner is killed, after which a real one could do nothing more. */
type Load = (url: string, dead: AbortSignal) => unknown

/** A clock whose timers all end with the runner, as a process's would. */
export function cancellableClock(clock: Clock, dead: AbortSignal): Clock {
  const timers = new Set<() => void>()
  dead.addEventListener('abort', () => {
    for (const cancel of timers) cancel()
  })
  return {
    now: () => clock.now(),
    elapsed: () => clock.elapsed(),
    soon: (action) => clock.soon(() => dead.aborted || action()),
    after(ms, action) {
      if (dead.aborted) return () => {}
      const stop = clock.after(ms, () => {
        timers.delete(cancel)
        action()
      })
      const cancel = () => {
        timers.delete(cancel)
        stop()
      }
      timers.add(cancel)
      return cancel
    },
  }
}

/** Both ends of a runner's link, in this process. */
export function linkInProcess(daemonClock: Clock, load: Load) {
  const dead = new AbortController()
  const ended = deferred<RunnerExit>()
  const clock = cancellableClock(daemonClock, dead.signal)
  const asSent = (messages: Message[]): Message[] => JSON.parse(JSON.stringify(messages))
  const rpc: ToRunner = new Rpc((messages) => daemon.receive(asSent(messages)), clock)
  const daemon: ToDaemon = new Rpc((messages) => rpc.receive(asSent(messages)), clock)
  const host: HostContext = {
    daemon,
    clock,
    load: async ({ url }) => load(url, dead.signal),
    loadedSources: () => ({}),
    reportStep() {},
  }
  const runner: Runner = {
    rpc,
    ended: ended.promise,
    kill() {
      const reason = 'the runner died: it was killed'
      dead.abort()
      rpc.close(new FailureError({ reason, verdict: 'retry' }))
      ended.resolve({ reason })
    },
  }
  return { runner, host }
}

/** Runs the real host in this process, behind the real protocol. For tests: it isolates nothing. */
export class InProcessLauncher implements Launcher {
  readonly alive = new Set<Runner>()
  readonly listeners: Launcher['listeners'] = new Set()

  constructor(
    private readonly clock: Clock,
    private readonly load: Load,
    private readonly additions: Partial<HostContext> = {},
  ) {}

  get runners(): number {
    return this.alive.size
  }

  async killAll(): Promise<void> {
    for (const runner of this.alive) runner.kill()
  }

  launch(options: LaunchOptions): Runner {
    const { runner, host } = linkInProcess(this.clock, this.load)
    startHost({ ...host, ...this.additions })
    this.alive.add(runner)
    for (const listener of this.listeners) listener(runner, options)
    void runner.ended.then(() => this.alive.delete(runner))
    return runner
  }

  recycle(runner: Runner): void {
    runner.kill()
  }
}
