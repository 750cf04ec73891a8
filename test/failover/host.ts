import type { Clock } from '../../daemon/clock.ts'
import type { Random } from '../simulation/random.ts'
import { clockBehind, Gate } from './gate.ts'

/** Carries an event from one end of a connection to the other. */
export type Line = (event: () => void) => void

export type Cargo = 'write' | 'commit'

/** Mostly quick, and now and then slow enough for another connection to overtake. */
const DELAYS_MS = [0, 1, 1, 1, 2, 2, 3, 5, 8, 40]

/** The machine under one daemon process and its runners, from their start to their end. */
export class Host {
  /** Shut while it is frozen, and for good once the process has ended. */
  readonly cpu: Gate
  readonly network: Gate
  readonly clock: Clock
  /** Its connections are refused, which it notices at once, unlike a network that is silent. */
  isRefused = false
  /** How many have been sent and have not landed, so that a mishap can be timed to meet one. */
  readonly onTheWay: Record<Cargo, number> = { write: 0, commit: 0 }

  constructor(
    readonly name: string,
    private readonly realTime: Clock,
    private readonly random: Random,
  ) {
    this.cpu = new Gate(realTime)
    this.network = new Gate(realTime)
    this.clock = clockBehind(this.cpu, realTime)
  }

  get isAway(): boolean {
    return this.cpu.isShut || this.network.isShut
  }

  /** What has been sent goes on its way even if the process then freezes or dies. */
  lineOut(): Line {
    let lastArrival = 0
    return (event) => {
      const now = this.realTime.now()
      lastArrival = Math.max(lastArrival, now + this.random.pick(DELAYS_MS))
      this.realTime.after(lastArrival - now, () => this.network.pass(event))
    }
  }

  lineIn(): Line {
    const line = this.lineOut()
    return (event) => line(() => this.cpu.pass(event))
  }
}
