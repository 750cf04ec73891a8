import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { StopRun } from 'trawld/sdk'
import { modelRuntimeFolder } from 'trawld/sdk/setup'
import { type ModelFiles, readJson } from './files.ts'

/** One text gains little from more threads than these. A search, which is brief, takes them all. */
export const MAX_THREADS = Math.min(4, availableParallelism())
const ERRORS_ONLY = 3

interface Tensor {
  data: Float32Array
  dims: number[]
}

interface Session {
  inputNames: string[]
  outputNames: string[]
  run(inputs: Record<string, unknown>, outputs: string[]): Promise<Record<string, Tensor>>
  release(): Promise<void>
}

interface Onnx {
  InferenceSession: { create(path: string, options: object): Promise<Session> }
  Tensor: new (type: 'int64', data: BigInt64Array, dims: number[]) => unknown
}

interface Tokenizer {
  tokenize(text: string): string[]
  token_to_id(token: string): number | undefined
  model: { unk_token_id?: number }
  post_processor?(first: string[], second: string[] | null, addSpecial: true): Sequence
}

interface Sequence {
  tokens: string[]
  token_type_ids?: number[]
}

function installed<Exports>(name: string): Exports {
  return createRequire(join(modelRuntimeFolder(), 'package.json'))(name)
}

/** A tokenizer and its network, loaded. */
export class Model {
  private constructor(
    private readonly name: string,
    private readonly onnx: Onnx,
    private readonly session: Session,
    private readonly tokenizer: Tokenizer,
  ) {}

  static async load(files: ModelFiles, threads: number): Promise<Model> {
    // ONNX Runtime would otherwise report its use to Microsoft.
    process.env.ORT_DISABLE_TELEMETRY = '1'
    try {
      const onnx = installed<Onnx>('onnxruntime-node')
      const { Tokenizer } = installed<{ Tokenizer: new (...files: unknown[]) => Tokenizer }>(
        '@huggingface/tokenizers',
      )
      const tokenizer = new Tokenizer(
        readJson(files, 'tokenizer.json'),
        readJson(files, 'tokenizer_config.json') ?? {},
      )
      const session = await onnx.InferenceSession.create(files.weights, {
        intraOpNumThreads: threads,
        logSeverityLevel: ERRORS_ONLY,
        // Idle threads would spin, on cores that other runners need.
        extra: { session: { intra_op: { allow_spinning: '0' } } },
      })
      return new Model(files.name, onnx, session, tokenizer)
    } catch (error) {
      throw new StopRun(`the model ${files.name} does not load: ${(error as Error).message}`)
    }
  }

  tokenize(text: string): string[] {
    return this.tokenizer.tokenize(text)
  }

  /** Adds the model's special tokens around one text, or around a pair. */
  sequence(first: string[], second?: string[]): Sequence {
    const processed = this.tokenizer.post_processor?.(first, second ?? null, true)
    return processed ?? { tokens: [...first, ...(second ?? [])] }
  }

  /**
   * Runs one sequence, and gives the rows of the first output. There are no batches: a quantized
   * model scales its numbers by the whole batch, so a text's vector would depend on its neighbours.
   * It blocks the runner, whose event loop runs only between sequences.
   */
  async run({ tokens, token_type_ids }: Sequence): Promise<Float32Array[]> {
    const { tokenizer, session, onnx } = this
    const known: Record<string, number[]> = {
      input_ids: tokens.map(
        (token) => tokenizer.token_to_id(token) ?? tokenizer.model.unk_token_id ?? 0,
      ),
      attention_mask: tokens.map(() => 1),
      token_type_ids: token_type_ids ?? tokens.map(() => 0),
      position_ids: tokens.map((_, position) => position),
    }
    const inputs = session.inputNames.map((name) => {
      const values = known[name]
      if (!values) throw new StopRun(`${this.name} wants ${name}, which embed cannot give`)
      const data = BigInt64Array.from(values, BigInt)
      return [name, new onnx.Tensor('int64', data, [1, values.length])]
    })
    const output = session.outputNames[0] as string
    const results = await session.run(Object.fromEntries(inputs), [output])
    const { data, dims } = results[output] as Tensor
    const width = dims.at(-1) ?? 1
    return Array.from({ length: data.length / width }, (_, row) =>
      data.subarray(row * width, (row + 1) * width),
    )
  }

  close(): Promise<void> {
    return this.session.release()
  }
}

/** Loads a model at its first use, since many runners never need it. */
export class LazyModel {
  #loading?: Promise<Model>

  constructor(private readonly load: () => Promise<Model>) {}

  /** A failure is not kept, since the model may be set up or mended meanwhile. */
  get(): Promise<Model> {
    this.#loading ??= this.load().catch((error) => {
      this.#loading = undefined
      throw error
    })
    return this.#loading
  }

  async close(): Promise<void> {
    const model = await this.#loading?.catch(() => undefined)
    this.#loading = undefined
    await model?.close()
  }
}
