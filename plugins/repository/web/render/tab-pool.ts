import { unlessAborted } from 'trawld/sdk'
import { launchBrowser, type RunningBrowser } from './browser.ts'
import { Tab } from './tab.ts'
import { Semaphore } from './waiting.ts'

const MAX_TABS = 4
/** A continuous run, or a runner that is kept for checks, may have no use for it for hours. */
const IDLE_MS = 30_000
/** A browser that takes longer to open or close a tab is stuck. */
const STUCK_MS = 30_000

/** A runner's browser, which is started when it is needed, and its tabs. */
export class TabPool {
  private readonly room = new Semaphore(MAX_TABS)
  private running: Promise<RunningBrowser> | undefined
  private free: Tab[] = []
  private busy = 0
  private idleTimer: NodeJS.Timeout | undefined
  private isClosed = false

  constructor(private readonly userAgent: string) {}

  /** Runs a task when a tab is free. The task must end when its tab's signal is aborted. */
  use<T>(signal: AbortSignal, task: (tab: Tab) => Promise<T>): Promise<T> {
    return this.room.run(async () => {
      signal.throwIfAborted()
      clearTimeout(this.idleTimer)
      this.busy++
      try {
        return await this.lend(task)
      } finally {
        if (--this.busy === 0) this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref()
      }
    })
  }

  /** Throws unless the browser starts. */
  async check(): Promise<void> {
    await this.use(new AbortController().signal, async () => {})
  }

  /** Ends the browser. The next task starts another. */
  private async stop(): Promise<void> {
    const { running } = this
    this.running = undefined
    this.free = []
    await (await running?.catch(() => {}))?.kill()
  }

  close(): Promise<void> {
    this.isClosed = true
    clearTimeout(this.idleTimer)
    return this.stop()
  }

  private async lend<T>(task: (tab: Tab) => Promise<T>): Promise<T> {
    const running = await this.start()
    this.free = this.free.filter(({ signal }) => !signal.aborted)
    const tab =
      this.free.pop() ?? (await unlessStuck(running, Tab.open(running.browser, this.userAgent)))
    let isReusable = false
    try {
      const result = await task(tab)
      isReusable = tab.isReusable
      return result
    } finally {
      if (isReusable) this.free.push(tab)
      else await unlessStuck(running, tab.close()).catch(() => {})
    }
  }

  /** A failure to start is kept too, so that each shell does not try again. */
  private start(): Promise<RunningBrowser> {
    if (this.isClosed) throw new Error('the run has ended')
    if (this.running) return this.running
    const starting: Promise<RunningBrowser> = launchBrowser().then((running) => {
      running.browser.on('disconnected', () => this.running === starting && this.stop())
      return running
    })
    this.running = starting
    return starting
  }
}

async function unlessStuck<T>({ kill }: RunningBrowser, work: Promise<T>): Promise<T> {
  const limit = AbortSignal.timeout(STUCK_MS)
  try {
    return await unlessAborted(work, limit)
  } catch (error) {
    if (!limit.aborted) throw error
    await kill()
    throw new Error('the browser stopped answering')
  }
}
