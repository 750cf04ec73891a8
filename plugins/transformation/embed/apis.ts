import { z } from 'trawld/sdk'
import type { RemoteOptions } from './options.ts'

type ApiName = NonNullable<RemoteOptions['api']>

/** Some models embed a question otherwise than the text that answers it. */
export type Purpose = 'query' | 'document'

/** What differs between embeddings APIs. */
interface Api {
  /** Where requests go, given the path of `url`. */
  path(base: string): string
  /** What a request holds besides `model` and `input`. */
  parameters(dimensions: number | undefined, purpose: Purpose): object
  vectorsIn(reply: unknown): number[][] | undefined
}

const OLLAMA_PORT = '11434'
const VOYAGE_HOSTS = ['api.voyageai.com', 'ai.mongodb.com']

const vector = z.custom<number[]>(
  (value) => Array.isArray(value) && value.length > 0 && value.every(Number.isFinite),
)
const openaiReply = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: vector })),
})
const ollamaReply = z.object({ embeddings: z.array(vector) })

const openai: Api = {
  path: (base) => base.replace(/(\/embeddings)?\/?$/, '/embeddings'),
  // No `encoding_format`: numbers are the default everywhere, and some servers refuse the parameter.
  parameters: (dimensions) => ({ dimensions }),
  /** The API numbers its answers, and does not promise their order. */
  vectorsIn(reply) {
    const sorted = openaiReply
      .safeParse(reply)
      .data?.data.map(({ index, embedding }, position) => ({ index: index ?? position, embedding }))
      .sort((a, b) => a.index - b.index)
    if (!sorted?.every(({ index }, position) => index === position)) return undefined
    return sorted.map(({ embedding }) => embedding)
  },
}

/** Unless told not to, Voyage and Ollama cut a long text short without saying so. */
export const apis: Record<ApiName, Api> = {
  openai,
  voyage: {
    ...openai,
    parameters: (dimensions, purpose) => ({
      output_dimension: dimensions,
      input_type: purpose,
      truncation: false,
    }),
  },
  // Its own API, since its copy of OpenAI's ignores `truncate`.
  ollama: {
    path: (base) => base.replace(/(\/v1(\/embeddings)?|\/api(\/embed)?)?\/?$/, '/api/embed'),
    parameters: (dimensions) => ({ dimensions, truncate: false }),
    vectorsIn: (reply) => ollamaReply.safeParse(reply).data?.embeddings,
  },
}

export function apiNameOf({ api, url }: Pick<RemoteOptions, 'api' | 'url'>): ApiName {
  if (api) return api
  const { hostname, port } = new URL(url)
  if (port === OLLAMA_PORT) return 'ollama'
  return VOYAGE_HOSTS.includes(hostname) ? 'voyage' : 'openai'
}
