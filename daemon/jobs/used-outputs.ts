import { relative } from 'node:path'
import { stepObjectSchema, stepSchema } from '../config/job-schema.ts'
import { isRecord, mapValues } from '../config/json-schema.ts'
import { readValue } from '../config/read-value.ts'
import { maskOptions, secretsIn } from '../config/secrets.ts'
import type { Needs } from '../context.ts'
import { outputIds } from '../definitions/fingerprint.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import {
  type ResolveContext,
  type ResolvedStep,
  resolveStep,
  stepName,
} from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { attempt } from '../errors.ts'
import { hasParts } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord, LastUsed, UsedOutput } from '../store/records.ts'

const KEPT_SETTINGS = [
  'arguments',
  'attachments',
  'pluginDirs',
  'retry',
  'batchSize',
  'itemTimeout',
]

/** An output that may hold a job's documents, and is no longer on it. */
export interface RetiredOutput {
  id: string
  /** The plugin or connection that it used. */
  name: string
  /** Throws if its plugin or one of its secrets is no longer there. */
  resolve(): ResolvedStep
}

const nameOf = (step: unknown) => String(Object(step).use ?? step)

function withoutTransformations(step: unknown): unknown {
  if (!isRecord(step)) return step
  const { transformations: _, ...rest } = step
  return rest
}

/** A backup holds no secret from the configuration file. The job's next run notes them again. */
export function withoutSecrets({ settings, outputs, ...rest }: LastUsed): LastUsed {
  const { arguments: _, ...plain } = settings ?? {}
  const kept = mapValues(outputs, (output): UsedOutput => (output.hasSecret ? {} : output))
  return { ...rest, settings: plain, outputs: kept }
}

/** Remembers where a job has written, so that its documents can be found when the definition is gone. */
export class UsedOutputs {
  #used: LastUsed

  constructor(
    private readonly writer: JobWriter,
    private readonly deps: Needs<'definitions' | 'catalog' | 'coordinator' | 'scrubber'>,
  ) {
    this.#used = deps.definitions.stored.lastUsed.get(writer.job) ?? { outputs: {} }
  }

  /** Stores the outputs of a job that has just been resolved, as they were written. */
  async note(resolved: ResolvedJob): Promise<void> {
    const { definitions } = this.deps
    const { file, data, baseDir } = definitions.config
    const { origin, written } = definitions.jobs.get(this.writer.job) ?? {}
    const { outputs: steps = 'search', ...keys } = Object(written)
    const current = outputIds(resolved).map((id, at): [string, UsedOutput] => {
      const output = resolved.outputs[at] as ResolvedStep
      const connection = definitions.connections.get(output.connection ?? '')?.written
      const parts = [[steps].flat()[at], connection].map(withoutTransformations)
      const masked = parts.map((part) => maskOptions(part, output.plugin.configSchema))
      const hasSecret = digest(masked) !== digest(parts) || undefined
      return [id, { step: parts[0], connection: parts[1], hasSecret }]
    })
    const before = this.#used
    const used: LastUsed = {
      file: origin === 'file' && file ? relative(data, file) : undefined,
      settings: Object.fromEntries(KEPT_SETTINGS.map((key) => [key, keys[key]])),
      outputs: { ...before.outputs, ...Object.fromEntries(current) },
      pathBase: before.pathBase === true ? baseDir : before.pathBase,
    }
    if (digest(used) === digest(before)) return
    for (const id of Object.keys(before.outputs)) {
      const isOff = !outputIds(resolved).includes(id)
      if (isOff && !(await this.#holdsAnything(id))) delete used.outputs[id]
    }
    await this.#store(JSON.parse(JSON.stringify(used)))
    if (before.pathBase === true) this.deps.coordinator.broadcastChange()
  }

  async forget(id: string): Promise<void> {
    const { [id]: _, ...outputs } = this.#used.outputs
    await this.#store({ ...this.#used, outputs })
  }

  /** The identities of the outputs that are on none of these versions of the job. */
  idsOutside(...versions: (ResolvedJob | undefined)[]): string[] {
    const current = versions.flatMap((resolved) => (resolved ? outputIds(resolved) : []))
    return Object.keys(this.#used.outputs).filter((id) => !current.includes(id))
  }

  /** Nothing, if only its identity is known, and no job has such an output now. */
  retired(id: string): RetiredOutput | undefined {
    const { step, connection } = this.#used.outputs[id] ?? {}
    if (step !== undefined) {
      return { id, name: nameOf(step), resolve: () => this.#resolve(id, step, connection) }
    }
    const match = this.#matching(id)
    return match && { id, name: stepName(match), resolve: () => match }
  }

  get #context(): ResolveContext {
    return this.deps.definitions.resolveContextFor(this.writer.job, this.deps.catalog)
  }

  #resolve(id: string, written: unknown, connection: unknown): ResolvedStep {
    const context = this.#context
    const path = ['jobs', this.writer.job, 'outputs']
    const source = { baseDir: context.baseDir, path }
    const step = readValue(stepSchema, written, source)
    // A connection that still leads to the same place has the newest password.
    const live = connection !== undefined && this.#identified(id, step)
    if (live) return live
    const connections =
      connection === undefined
        ? {}
        : { [step.use]: readValue(stepObjectSchema, connection, source) }
    const output = resolveStep('output', step, path, {
      ...context,
      connections,
      locate: undefined,
    })
    this.deps.scrubber.learn(secretsIn(output.options, output.plugin.configSchema))
    return output
  }

  #matching(id: string): ResolvedStep | undefined {
    const defined = [...this.deps.definitions.jobs.values()]
    for (const step of [
      { use: 'search' },
      ...defined.flatMap(({ value }) => value?.outputs ?? []),
    ]) {
      const match = this.#identified(id, step)
      if (match) return match
    }
    return undefined
  }

  /** The step under today's connections, if it is the output with this identity. */
  #identified(id: string, step: { use: string }): ResolvedStep | undefined {
    const { value } = attempt(() => resolveStep('output', step, [], this.#context))
    return value?.identity === id ? value : undefined
  }

  async #holdsAnything(id: string): Promise<boolean> {
    const holds = ({ deliveries }: ItemRecord) => hasParts(deliveries?.[id]?.parts)
    return !(await this.writer.pages('all', holds).next()).done
  }

  async #store(value: LastUsed): Promise<void> {
    const { writer } = this
    await writer.commit(({ rows }) => void rows.push({ table: 'lastUsed', key: writer.job, value }))
    this.#used = value
  }
}
