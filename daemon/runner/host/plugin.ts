import {
  type Awaitable,
  type Call,
  type Instance,
  type Instances,
  type Log,
  PermanentError,
  type PluginKind,
  type RawDocument,
} from 'trawld/sdk'
import type { Failure } from '../../sync/results.ts'
import { FailureError, toFailure } from '../failure.ts'
import type { JobContext, Step } from '../protocol.ts'
import { callWith } from './call.ts'
import { CallScope } from './call-scope.ts'
import { type Deadline, Deadlines } from './deadline.ts'
import type { HostContext } from './host-context.ts'
import { definitionOf, readOptions } from './load-plugin.ts'
import { createContext } from './plugin-context.ts'
import { checkDocument } from './validate.ts'

const requiredMethods: Record<PluginKind, string[][]> = {
  repository: [['seed'], ['process', 'crawl']],
  transformation: [['transform']],
  output: [['write']],
  notification: [['notify']],
  authority: [['namesOf']],
}

/** A plugin's instance, and the one way to call it: on a deadline, with failures stamped. */
export class Plugin<Kind extends PluginKind = PluginKind> {
  instance!: Instances[Kind]
  readonly scope = new CallScope()
  #isTraced = true
  #log!: Log
  /** By time limit, since the hooks of one instance have different ones. */
  readonly #deadlines = new Map<number, Deadlines>()
  readonly #warnedKeys = new Set<string>()

  constructor(
    readonly step: Step,
    private readonly timeout: number,
    private readonly host: HostContext,
  ) {}

  async create(jobContext: JobContext): Promise<this> {
    const { step, host } = this
    const context = createContext(step, jobContext, host, this.scope)
    this.#log = context.log
    await this.call('create', async () => {
      const definition = await definitionOf(step, host)
      const { config, problems } = await readOptions(definition, step.options)
      for (const { path, message } of problems) {
        throw new PermanentError(`${path.join('.')}: ${message}`)
      }
      const instance = Object(await definition.create(config, context))
      for (const choices of requiredMethods[step.kind]) {
        const present = choices.filter((method) => typeof instance[method] === 'function')
        if (present.length !== 1) {
          throw new PermanentError(`it must return an object with ${choices.join(' or ')}`)
        }
      }
      this.instance = instance
    })
    return this
  }

  where(method: string): string {
    return `${this.step.kind} ${this.step.name}, in ${method}`
  }

  failure(method: string, error: unknown): Failure {
    return toFailure(error, this.where(method), this.host.clock.now())
  }

  /** Whether to tell the daemon which call is running, so that a crash is charged to that call. */
  trace(isTraced: boolean): void {
    if (this.#isTraced && !isTraced) this.host.reportStep('')
    this.#isTraced = isTraced
  }

  /** Starts the clock for a call. The caller must end it. */
  deadline(method: string, onAbort: (reason: Error) => void, ms = this.timeout): Deadline {
    if (this.#isTraced) this.host.reportStep(this.where(method))
    const deadlines = this.#deadlines.get(ms) ?? new Deadlines(this.host.clock, ms)
    this.#deadlines.set(ms, deadlines)
    return deadlines.start(onAbort)
  }

  /** Rejects with a `FailureError`, at once if time runs out, whether or not the plugin stops. */
  call<T>(
    method: string,
    invoke: (call: Call, deadline: Deadline) => Awaitable<T>,
    ms?: number,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown) => reject(new FailureError(this.failure(method, error)))
      const deadline = this.deadline(method, fail, ms)
      const attempt = async () => {
        try {
          const call = callWith(deadline)
          resolve(await this.scope.run(call, () => invoke(call, deadline)))
        } catch (error) {
          fail(error)
        } finally {
          deadline.end()
        }
      }
      void attempt()
    })
  }

  /** Checks a document that this plugin returned. */
  document(value: unknown): RawDocument {
    return checkDocument(value, (key) => {
      if (this.#warnedKeys.has(key) || this.#warnedKeys.size >= 100) return
      this.#warnedKeys.add(key)
      this.#log.warn(`a document has no "${key}", so it is left out; put it under "fields"`)
    })
  }

  warn(message: string): void {
    this.#log.warn(message)
  }

  abortAll(reason: Error): void {
    for (const deadlines of this.#deadlines.values()) deadlines.abortAll(reason)
  }

  async close(): Promise<void> {
    const instance = this.instance as Instance | undefined
    if (instance?.close) {
      await this.call('close', () => instance.close?.()).catch((error) =>
        this.#log.warn(error.message),
      )
    }
    await this.scope.close()
  }
}
