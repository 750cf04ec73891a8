import { sleep } from '../../daemon/async.ts'
import { never } from '../helpers/fake-clock.ts'
import { output, repository, type Stage, splitter, type Traits } from '../simulation/plugins.ts'
import type { Host } from './host.ts'

const MAX_TRIP_MS = 400

/** The simulation's plugins take their time from the stage, and of its clock use only `sleep`. */
function withSleep(stage: Stage, sleep: (ms: number) => Promise<void>): Stage {
  return { ...stage, clock: { sleep } as Stage['clock'] }
}

/**
 * An output at the far end of the network. A write that is on its way when the host is frozen or
 * cut off lands when the host is back, whatever has become of its runner and its document.
 */
function distantOutput(stage: Stage, traits: Traits, host: Host, landed: Landed) {
  const { random, clock } = stage
  const instant = withSleep(stage, async () => {})
  const plugin: any = output(instant, traits)
  const create = (config: unknown, { dead, job }: any) => {
    const farEnd = plugin.create(config, { job, dead: new AbortController().signal })
    // A runner that ends while its host is in reach takes its requests with it.
    let isCancelled = false
    dead.addEventListener('abort', () => {
      isCancelled ||= !host.isAway
    })

    const write = async (changes: any[]) => {
      if (dead.aborted) return never()
      host.onTheWay.write++
      await clock.sleep(random.below(MAX_TRIP_MS))
      host.onTheWay.write--
      if (isCancelled) return never()
      const wasHeld = host.isAway
      await new Promise<void>((arrive) => host.network.pass(() => host.cpu.pass(arrive)))
      const result = await farEnd.write(changes)
      landed(changes, wasHeld)
      await sleep(host.clock, random.below(MAX_TRIP_MS / 4))
      return dead.aborted ? never() : result
    }
    return { generation: farEnd.generation, list: farEnd.list, write }
  }
  return { ...plugin, create }
}

export type Landed = (changes: any[], wasHeld: boolean) => void

/** The job's plugins on one host, which stand still when it does. */
export function pluginsOn(host: Host, stage: Stage, traits: Traits, landed: Landed) {
  const local = withSleep(stage, (ms) => sleep(host.clock, ms))
  return [repository(local, traits), splitter(local, 1), distantOutput(stage, traits, host, landed)]
}
