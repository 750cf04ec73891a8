import type { Needs } from '../context.ts'
import { withAttachments } from '../definitions/fingerprint.ts'
import { type ResolvedJob, resolveJob, stepsOf } from '../definitions/resolve-job.ts'
import { setupOf } from '../run/setup.ts'
import type { Runner } from '../runner/launcher.ts'
import type { ToDaemon } from '../runner/protocol.ts'
import { type Message, Rpc } from '../runner/rpc.ts'
import { workHashOf } from './profile.ts'
import type { Peer, RemoteRunnerRequest } from './protocol.ts'
import type { Tuning } from './remote-runner-client.ts'

/** The runners that this daemon starts for one other, whose messages it passes on both ways. */
export class RemoteRunnerServer {
  readonly #lent = new Map<number, { runner: Runner; leader: ToDaemon }>()
  #withdrawn = false

  constructor(
    private readonly peer: Peer,
    private readonly deps: Needs<'definitions' | 'catalog' | 'launcher' | 'clock'>,
  ) {
    peer.rpc.handle({
      lend: (request) => this.#lend(request),
      toRunner: ({ runner, messages }) => this.#lent.get(runner)?.leader.receive(messages),
      kill: (runner) => this.#lent.get(runner)?.runner.kill(),
    })
  }

  get runners(): Runner[] {
    return [...this.#lent.values()].map(({ runner }) => runner)
  }

  /** Ends them at once, and lends no more. */
  async withdraw(): Promise<void> {
    this.#withdrawn = true
    const { runners } = this
    for (const runner of runners) runner.kill()
    await Promise.all(runners.map(({ ended }) => ended))
  }

  #resolve({ job, workHash }: RemoteRunnerRequest): ResolvedJob | undefined {
    const { definitions, catalog } = this.deps
    try {
      const { resolved } = resolveJob(job, definitions, catalog)
      return workHashOf(resolved, definitions.config.baseDir) === workHash ? resolved : undefined
    } catch {
      return undefined
    }
  }

  #lend(request: RemoteRunnerRequest): void {
    const { rpc } = this.peer
    const { runner: number, job, stallTimeout } = request
    const resolved = this.#withdrawn ? undefined : this.#resolve(request)
    if (!resolved) {
      return rpc.notify('ended', {
        runner: number,
        reason: 'its offer has changed',
        withdrawn: true,
      })
    }
    const codes = stepsOf(resolved).map(({ plugin }) => plugin.code)
    const runner = this.deps.launcher.launch({ job, stallTimeout, codes })
    const transmit = (messages: Message[]) => rpc.notify('fromRunner', { runner: number, messages })
    const leader: ToDaemon = new Rpc(transmit, this.deps.clock)
    leader.forwardTo(runner.rpc)
    runner.rpc.forwardTo(leader)
    leader.handle({ open: (tuning) => this.#open(runner, resolved, request, tuning) })
    this.#lent.set(number, { runner, leader })

    void runner.ended.then(({ reason }) => {
      this.#lent.delete(number)
      // Its last results are sent first. The leader fails its own open calls when told of the end.
      leader.flush()
      leader.close(new Error(reason))
      rpc.notify('ended', { runner: number, reason, withdrawn: this.#withdrawn })
    })
  }

  async #open(
    runner: Runner,
    resolved: ResolvedJob,
    { job, attachmentsHash }: RemoteRunnerRequest,
    tuning: Tuning,
  ) {
    const { definitions } = this.deps
    if (
      (await withAttachments(resolved, definitions.config.baseDir)).attachmentsHash !==
      attachmentsHash
    ) {
      throw new Error(`its attachments for ${job} differ from those of the leader`)
    }
    const setup = setupOf(resolved, definitions.jobContextFor(job, resolved.settings))
    return runner.rpc.call('open', {
      ...setup,
      // JSON drops the leader's unset values, which must still replace this daemon's.
      concurrency: undefined,
      expire: undefined,
      ...tuning,
    })
  }
}
