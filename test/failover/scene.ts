import { FakeClock } from '../helpers/fake-clock.ts'
import type { Stage, Traits } from '../simulation/plugins.ts'
import { Random } from '../simulation/random.ts'
import { Witness } from '../simulation/witness.ts'
import { World } from '../simulation/world.ts'
import { Database } from './database.ts'
import { Referee } from './referee.ts'
import { Story } from './story.ts'

export const JOB = 'job'

/** All that the daemons share, as a seed chooses it: a source, an output, a job and a database. */
export class Scene {
  readonly clock = new FakeClock()
  readonly story = new Story(this.clock)
  readonly random: Random
  readonly traits: Traits
  readonly stage: Stage
  readonly witness: Witness
  readonly referee: Referee
  readonly database: Database
  readonly settings: object

  constructor(seed: number) {
    const random = new Random(`failover ${seed}`)
    const feed = random.chance(30)
    this.random = random
    this.traits = {
      ownLoop: random.chance(25),
      listsVersions: random.chance(50),
      weakLinks: false,
      listing: random.pick([undefined, undefined, 'ids'] as const),
    }
    this.stage = {
      world: new World(random, feed),
      random,
      clock: this.clock,
      // The plugins never fail, so that whatever goes wrong is the cluster's doing.
      faults: 0,
      down: new Set(),
      poisoned: new Set(),
      hollow: new Set(),
      targets: { only: { records: new Map(), generation: 0, writes: 0 } },
      calls: [],
      cursors: [],
      deleted: (_, id, which) => this.witness.deleted(id, which),
      overwritten() {},
    }
    this.witness = new Witness(this.stage, 0)

    const leaseMs = random.pick([2000, 4000, 10_000])
    this.referee = new Referee(JOB, this.story, () => this.database.leaderOf(JOB))
    this.database = new Database(this.clock, leaseMs, this.referee)
    const job = {
      repository: 'source',
      transformations: ['split'],
      outputs: [{ use: 'target', which: 'only' }],
      workers: 1 + random.below(2),
      concurrency: 1 + random.below(3),
      batchSize: 1 + random.below(6),
      retry: { attempts: 3, delay: '100ms' },
      deletionGuard: false,
    }
    this.settings = { lease: `${leaseMs}ms`, jobs: { [JOB]: job } }
    this.story.note(JSON.stringify({ feed, ...this.traits, ...this.settings }))
  }

  editSource(): void {
    const { world } = this.stage
    const before = new Map([...world.pages.keys()].map((id) => [id, world.version(id)]))
    for (let count = 1 + this.random.below(12); count > 0; count--) world.edit()
    const changed = [...world.pages.keys()].filter((id) => world.version(id) !== before.get(id))
    this.story.note(`the source is edited: ${changed.join(' ')}`)
  }

  get records(): any[] {
    return [...this.stage.targets.only.records.values()]
  }

  /** What the output holds, a line for each record. */
  get output(): string[] {
    return this.records.map(({ id, text, acl }) => `${id}: ${text} ${acl?.[0].allow}`).sort()
  }

  /** The lines that a fresh crawl would give. */
  get source(): string[] {
    const { world } = this.stage
    const lines: string[] = []
    for (const [id, carried] of world.reachable()) {
      const { kind, parts, reader } = world.pages.get(id) as any
      if (kind !== 'document' && kind !== 'half-dropped') continue
      const text = world.textOf(id, carried)
      const names = parts === 0 ? ['-'] : [...Array(parts).keys()]
      for (const name of names) lines.push(`${id}: 1 ${name} ${text} ${reader}`)
    }
    return lines.sort()
  }
}
