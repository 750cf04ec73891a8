import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { programs } from './programs.ts'
import { freePort, Server } from './server.ts'

const WIDTH = 32
const CONTEXT = 64
const WORDS = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]', 'one', 'two', 'three']

/** The shape of each tensor in a BERT of one layer. */
function tensorShapes(): Record<string, number[]> {
  const shapes = {
    'embeddings.word_embeddings.weight': [WORDS.length, WIDTH],
    'embeddings.position_embeddings.weight': [CONTEXT, WIDTH],
    'embeddings.token_type_embeddings.weight': [2, WIDTH],
  }
  const layer = [
    ...['query', 'key', 'value'].map((name) => `attention.self.${name}`),
    ...['attention.output.dense', 'attention.output.LayerNorm'],
    ...['intermediate.dense', 'output.dense', 'output.LayerNorm'],
  ]
  for (const name of ['embeddings.LayerNorm', ...layer.map((name) => `encoder.layer.0.${name}`)]) {
    shapes[`${name}.weight`] = name.endsWith('LayerNorm') ? [WIDTH] : [WIDTH, WIDTH]
    shapes[`${name}.bias`] = [WIDTH]
  }
  return shapes
}

function safetensors(): Buffer {
  const header = {}
  let end = 0
  for (const [name, shape] of Object.entries(tensorShapes())) {
    const start = end
    end += shape.reduce((product, size) => product * size, 4)
    header[name] = { dtype: 'F32', shape, data_offsets: [start, end] }
  }
  const json = Buffer.from(JSON.stringify(header))
  const length = BigUint64Array.of(BigInt(json.length))
  const weights = Float32Array.from({ length: end / 4 }, (_, at) => Math.sin(at * at))
  return Buffer.concat([Buffer.from(length.buffer), json, Buffer.from(weights.buffer)])
}

/** A model with arbitrary weights, so that none has to be downloaded. */
function writeModel(dir: string): void {
  const files = {
    Modelfile: 'FROM .',
    'model.safetensors': safetensors(),
    'config.json': JSON.stringify({
      architectures: ['BertModel'],
      vocab_size: WORDS.length,
      hidden_size: WIDTH,
      intermediate_size: WIDTH,
      max_position_embeddings: CONTEXT,
      num_hidden_layers: 1,
      num_attention_heads: 1,
      layer_norm_eps: 1e-12,
      pooling_mode_mean_tokens: true,
    }),
    'tokenizer.json': JSON.stringify({
      added_tokens: WORDS.slice(0, 5).map((content, id) => ({ id, content, special: true })),
      model: { type: 'WordPiece', vocab: Object.fromEntries(WORDS.map((word, id) => [word, id])) },
    }),
    'modules.json': JSON.stringify([{ type: 'sentence_transformers.models.Pooling', path: '.' }]),
  }
  mkdirSync(dir)
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(dir, name), content)
  }
}

/** Serves the model `tiny`, which takes 64 tokens and gives 32 dimensions. */
export async function startOllama() {
  const ollama = programs.ollama() as string
  const server = new Server()
  const url = `http://127.0.0.1:${await freePort()}`
  const env = { OLLAMA_HOST: url, OLLAMA_NO_CLOUD: '1', HOME: server.dir }
  // On SIGTERM it also ends the process that runs the model.
  await server.start({
    command: [ollama, 'serve'],
    env,
    ready: () => fetch(url),
    signal: 'SIGTERM',
  })
  const cwd = join(server.dir, 'model')
  writeModel(cwd)
  execFileSync(ollama, ['create', 'tiny'], { cwd, env, stdio: 'pipe' })
  return { server, url }
}
