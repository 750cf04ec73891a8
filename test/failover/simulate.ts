import assert from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'
import { messageOf, TrawldError } from '../../daemon/errors.ts'
import { restartDatabase, strike } from './mishaps.ts'
import { Node, REPORT_MS } from './node.ts'
import { withRepeatableIds } from './repeatable-ids.ts'
import { JOB, Scene } from './scene.ts'

/** On the fake clock. Far longer than a few leases and the longest run. */
const PATIENCE_MS = 180_000
const AMBUSH_MS = 1500

/** One life of a cluster: healthy, then through random trouble, then healthy again. */
class Simulation {
  readonly #nodes: Node[]
  /** The runs that a daemon has said it started. */
  readonly #promised: string[] = []
  #lastRun = 0

  constructor(private readonly scene: Scene) {
    const names = scene.random.chance(50) ? ['a', 'b'] : ['a', 'b', 'c']
    this.#nodes = names.map((name) => new Node(name, scene))
  }

  async run(): Promise<void> {
    const { random } = this.scene
    await this.#recoverAll()
    // Otherwise the trouble meets the first crawl, which has the most to write.
    if (random.chance(50)) await this.#heal()
    for (let era = 0; era < 2; era++) {
      for (let round = 1 + random.below(2); round > 0; round--) await this.#trouble()
      await this.#heal()
    }
  }

  async #trouble(): Promise<void> {
    const { scene } = this
    const { random } = scene
    scene.editSource()
    void this.#startRun(random.pick(['normal', 'normal', 'full']))
    for (let count = 1 + random.below(3); count > 0; count--) {
      const victim = await this.#awaitVictim()
      if (random.chance(8)) restartDatabase(scene, this.#nodes)
      else strike(scene, victim)
      if (random.chance(40)) scene.editSource()
    }

    await this.#awaitSurvivor()
    await this.#until('a survivor to end the run', () => this.#isLedAndIdle())
    // So that the writes which are still held up are out of date when they land.
    if (random.chance(60)) {
      scene.editSource()
      await this.#runToEnd()
    }
    for (const node of this.#nodes) {
      if (random.chance(60)) node.recover()
    }
    await this.#awaitSurvivor()
    scene.witness.check()
  }

  /** Chance alone would seldom catch a daemon with something on its way, so this often waits for it. */
  async #awaitVictim(): Promise<Node> {
    const { random, clock } = this.scene
    await this.#pass(random.below(random.pick([300, 1000, 1000, 3000])))
    const cargo = random.pick(['write', 'write', 'commit', undefined] as const)
    const sender = () => cargo && this.#nodes.find((node) => node.isSending(cargo))
    let isTooLate = false
    clock.after(AMBUSH_MS, () => {
      isTooLate = true
    })
    if (cargo) await this.#until('a sender', () => isTooLate || sender() !== undefined)
    return sender() ?? random.pick(this.#nodes)
  }

  /** The promise: once all is well, one or two runs leave the output as a fresh crawl would. */
  async #heal(): Promise<void> {
    const { scene } = this
    scene.story.note('healing')
    await this.#recoverAll()
    await this.#pass(REPORT_MS)
    await this.#until('the last run to end', () => this.#isLedAndIdle())
    await this.#quietRun()
    if (!isDeepStrictEqual(scene.output, scene.source)) {
      scene.story.count('second quiet run')
      await this.#quietRun()
    }
    this.#checkOutput()
    scene.witness.check()
    scene.witness.markHealthy(scene.records.map(({ id }) => id))

    const lost = this.#promised.filter((runId) => !scene.referee.endedRuns.has(runId))
    assert.deepEqual(lost, [], `runs were started and never ended: ${lost}`)
    const hasNoRunner = ({ process }: Node) => !process?.launcher.runners
    await this.#until('the runners to end', () => this.#nodes.every(hasNoRunner))
  }

  #checkOutput(): void {
    const { output, source } = this.scene
    const missing = source.filter((line) => !output.includes(line))
    const extra = output.filter((line) => !source.includes(line))
    const difference = JSON.stringify({ missing, extra })
    assert.deepEqual(output, source, `the output differs from the source: ${difference}`)
  }

  async #quietRun(): Promise<void> {
    const { referee, clock } = this.scene
    await this.#runToEnd()
    // Many pages that take the same text look like an outage, and wait for approval.
    if (!referee.state?.lastRun?.held) return
    await clock.drive(this.#anyDaemon().ask('approve'))
    await this.#until('the approved run to end', () => this.#isLedAndIdle())
  }

  async #runToEnd(): Promise<void> {
    const { referee } = this.scene
    let runId: string | undefined
    for (let tries = 0; !runId; tries++) {
      assert.ok(tries < 5, 'no daemon would start a run')
      let isAnswered = false
      void this.#startRun('normal').then((started) => {
        runId = started
        isAnswered = true
      })
      await this.#until('an answer to the start', () => isAnswered)
      if (!runId) await this.#pass(this.scene.database.leaseMs)
    }
    await this.#until(`${runId} to end`, () => referee.endedRuns.has(runId as string))
  }

  /** Resolves to the run's id, or to nothing if it was refused. */
  async #startRun(mode: string): Promise<string | undefined> {
    const { story, referee } = this.scene
    const runId = `run-${++this.#lastRun}`
    story.note(`${runId} is asked for, in ${mode} mode`)
    try {
      await this.#anyDaemon().ask('start', { runId, mode })
      this.#promised.push(runId)
      return runId
    } catch (error) {
      if (error instanceof TrawldError) story.note(`${runId} is refused: ${error.message}`)
      else referee.object(`starting ${runId} threw: ${messageOf(error)}`)
      return undefined
    }
  }

  #anyDaemon() {
    const { process } = this.scene.random.pick(this.#nodes.filter(({ isWell }) => isWell))
    return process as NonNullable<typeof process>
  }

  /** Brings back only one, and only if none is left, so that no victim finishes its own run. */
  async #awaitSurvivor(): Promise<void> {
    const spare = this.scene.random.pick(this.#nodes)
    await this.#until('one daemon to be well', () => {
      if (this.#nodes.some(({ isWell }) => isWell)) return true
      spare.recover()
      return false
    })
  }

  #recoverAll(): Promise<void> {
    return this.#until('every daemon to be well', () => {
      for (const node of this.#nodes) node.recover()
      return this.#nodes.every(({ isWell }) => isWell)
    })
  }

  #isLedAndIdle(): boolean {
    const isLed = this.#nodes.some((node) => node.isWell && node.leadsAs)
    return isLed && !this.scene.referee.state?.run
  }

  /** A daemon whose row is gone may still think that it leads, since it can commit nothing. */
  #checkLeaders(): void {
    const { database } = this.scene
    const holder = database.leaderOf(JOB)
    for (const { leadsAs } of this.#nodes) {
      if (!leadsAs || leadsAs === holder || !database.has(leadsAs)) continue
      assert.fail(`two leaders: ${leadsAs} leads, but the claim is with ${holder ?? 'no one'}`)
    }
  }

  /** Lets time pass, and after every step checks what must always hold. */
  async #until(what: string, test: () => boolean): Promise<void> {
    const { clock, referee } = this.scene
    const deadline = clock.now() + PATIENCE_MS
    await clock.until(() => {
      if (referee.foul) assert.fail(referee.foul)
      this.#checkLeaders()
      if (clock.now() > deadline) assert.fail(`waited in vain for ${what}`)
      return test()
    })
  }

  #pass(ms: number): Promise<void> {
    let isOver = false
    this.scene.clock.after(ms, () => {
      isOver = true
    })
    return this.#until('time to pass', () => isOver)
  }
}

/** Resolves to the story of a seed. If a check fails, it throws with the seed and the story. */
export async function simulate(seed: number) {
  const scene = new Scene(seed)
  const { lines, counts } = scene.story
  // It would end a real daemon.
  const onRejection = (error: any) => scene.referee.object(`unhandled rejection: ${error?.stack}`)
  process.on('unhandledRejection', onRejection)
  try {
    await withRepeatableIds(seed, () => new Simulation(scene).run())
    return { lines, counts }
  } catch (cause) {
    const replay = `Replay it with: npx tsx test/failover/main.ts 1 ${seed}`
    const report = [`seed ${seed}: ${messageOf(cause)}`, ...lines, replay]
    throw new Error(report.join('\n'), { cause })
  } finally {
    process.off('unhandledRejection', onRejection)
  }
}
