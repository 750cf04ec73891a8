import { byteSize, duration, secret, tuning, z } from 'trawld/sdk'
import { webAddress, webHeaders } from 'trawld/sdk/http'

/** The most inputs that OpenAI takes in one request. */
const MAX_BATCH_SIZE = 2048

export const options = z.object({
  url: tuning(webAddress).describe(
    "The API's base. `/embeddings` is added unless it is there, and a query is kept.",
  ),
  api: z
    .enum(['openai', 'ollama', 'voyage'])
    .optional()
    .describe('`openai`, `ollama` or `voyage`. By default, told from `url`.'),
  model: z.string().min(1).describe("The model's name."),
  dimensions: z
    .int()
    .min(1)
    .optional()
    .describe("Asks for shorter vectors, if the model can give them. By default, the model's."),
  apiKey: secret(webHeaders.valueType.optional()).describe('Sent as a bearer token.'),
  headers: secret(webHeaders.optional()).describe('Extra request headers, such as `api-key`.'),
  batchSize: tuning(z.int().min(1).max(MAX_BATCH_SIZE).default(64)).describe(
    'The most texts in one request, up to 2,048. A request also stops at 300 kB.',
  ),
  concurrency: tuning(z.int().min(1).default(4)).describe('The most requests at once, per runner.'),
  timeout: tuning(duration().prefault('60s')).describe('The limit for one request.'),
  cacheSize: tuning(byteSize().prefault('2GB')).describe(
    'The most that the cache holds. Past it, the oldest vectors go.',
  ),
})

export type Options = z.output<typeof options>
