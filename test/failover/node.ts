import type { Cancel } from '../../daemon/clock.ts'
import { messageOf, TrawldError } from '../../daemon/errors.ts'
import { type DaemonProcess, startDaemon } from './daemon-process.ts'
import { type Cargo, Host } from './host.ts'
import { pluginsOn } from './plugins.ts'
import { JOB, type Scene } from './scene.ts'

/** Long enough for a daemon that is back to join again and report its late writes. */
export const REPORT_MS = 3000

/** One place in the cluster, where a daemon is started, troubled and started again. */
export class Node {
  /** Set once it serves. */
  process?: DaemonProcess
  isStopping = false
  /** A write has landed late, and the daemon may not have had the time to report it. */
  owesReport = false
  #host?: Host
  #cancelReportTime?: Cancel

  constructor(
    readonly name: string,
    private readonly scene: Scene,
  ) {}

  get isDown(): boolean {
    return this.#host === undefined
  }

  get isAway(): boolean {
    return this.#host?.isAway ?? false
  }

  get isWell(): boolean {
    return this.process !== undefined && !this.isAway && !this.isStopping
  }

  /** The lease under which it takes itself to lead the job, if it does. */
  get leadsAs(): string | undefined {
    const cluster = this.process?.cluster
    if (!cluster?.leads(JOB)) return undefined
    return cluster.membership.lease.id
  }

  isSending(cargo: Cargo): boolean {
    return this.isWell && Boolean(this.#host?.onTheWay[cargo])
  }

  start(): void {
    const { scene } = this
    const host = new Host(this.name, scene.clock, scene.random)
    const landed = (changes: any[], wasHeld: boolean) => this.#noteWrite(changes, wasHeld)
    this.#host = host
    this.#note('starts')
    startDaemon(scene, host, pluginsOn(host, scene.stage, scene.traits, landed)).then(
      (process) => {
        this.process = process
      },
      (error) => this.#fail(error),
    )
  }

  kill(): void {
    this.#note('is killed')
    this.#exit()
  }

  stop(graceMs: number): void {
    this.#note(`is stopped, with ${graceMs} ms of grace`)
    this.isStopping = true
    this.process?.close(graceMs).then(
      () => {
        this.#note('has stopped')
        this.#exit()
      },
      (error) => this.#fail(error),
    )
  }

  freeze(): void {
    this.#note('freezes')
    this.#cancelReportTime?.()
    this.#host?.cpu.shut()
  }

  cutOff(how: 'silently' | 'with an error'): void {
    const host = this.#host as Host
    this.#note(`is cut off ${how}`)
    this.#cancelReportTime?.()
    host.network.shut()
    if (how === 'silently') return
    host.isRefused = true
    this.process?.cluster.membership.lease.lose('its connection broke')
  }

  /** Undoes whatever has been done to it, except that a stop takes its course. */
  recover(): void {
    const host = this.#host
    if (!host) return this.start()
    if (!host.isAway) return
    this.#note('is back')
    host.isRefused = false
    host.network.open()
    host.cpu.open()
    this.#cancelReportTime = this.scene.clock.after(REPORT_MS, () => {
      this.owesReport = false
    })
  }

  /** A daemon that loses the database while it starts or stops just ends. */
  #fail(error: unknown): void {
    const isExpected = error instanceof TrawldError && error.type === 'store_unavailable'
    if (isExpected) this.#note(`exits: ${messageOf(error)}`)
    else this.scene.referee.object(`${this.name} crashed: ${(error as Error).stack}`)
    this.#exit()
  }

  #exit(): void {
    this.#host?.cpu.shut()
    this.#host = undefined
    this.process = undefined
    this.isStopping = false
  }

  #noteWrite(changes: any[], wasHeld: boolean): void {
    const list = changes.map(({ op, id, part = '-' }) => `${op} ${id}#${part}`).join(', ')
    this.#note(`${wasHeld ? 'writes late' : 'writes'}: ${list}`)
    if (!wasHeld) return
    this.owesReport = true
    this.scene.story.count('late write')
  }

  #note(what: string): void {
    this.scene.story.note(`${this.name} ${what}`)
  }
}
