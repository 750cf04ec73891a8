import type { JsonSchema } from '../config/json-schema.ts'
import { jsonSchemaOf } from '../config/read-value.ts'
import { packageVersion } from '../installation.ts'
import type { Operation } from './operation.ts'
import { operations } from './operations.ts'

export const PREFIX = '/api/v1'

const json = (schema: object) => ({ 'application/json': { schema } })
const errorSchema = {
  type: 'object',
  properties: { code: { type: 'string' }, type: { type: 'string' }, message: { type: 'string' } },
}

export function hasBody({ method }: Operation): boolean {
  return method === 'POST' || method === 'PUT'
}

function describe(id: string, entry: Operation): object {
  const { properties = {}, required = [] } = jsonSchemaOf(entry.input)
  const inPath = (key: string) => entry.path.includes(`{${key}}`)
  const inBody = Object.entries(properties).filter(([key]) => hasBody(entry) && !inPath(key))
  const body: JsonSchema = entry.definition
    ? jsonSchemaOf(entry.definition)
    : {
        type: 'object',
        properties: Object.fromEntries(inBody),
        required: required.filter((key) => !inPath(key)),
      }
  return {
    operationId: id,
    tags: [entry.path.split('/')[1]],
    summary: entry.summary,
    description: `It needs the scope \`${entry.scope}\`.`,
    parameters: Object.entries(properties)
      .filter(([key]) => inPath(key) || !hasBody(entry))
      .map(([name, schema]) => ({
        name,
        in: inPath(name) ? 'path' : 'query',
        required: required.includes(name),
        description: schema.description,
        schema,
      })),
    requestBody: inBody.length > 0 ? { content: json(body) } : undefined,
    responses: {
      200: {
        description: 'Done',
        content: entry.streams ? { 'application/x-ndjson': {} } : json({}),
      },
      default: { description: 'An error', content: json(errorSchema) },
    },
  }
}

export function openApiDocument() {
  const paths: Record<string, Record<string, object>> = {}
  for (const [id, entry] of Object.entries(operations) as [string, Operation][]) {
    paths[PREFIX + entry.path] = {
      ...paths[PREFIX + entry.path],
      [entry.method.toLowerCase()]: describe(id, entry),
    }
  }
  const plain = (summary: string, type: string) => ({
    summary,
    tags: ['daemon'],
    responses: { 200: { description: 'Done', content: { [type]: {} } } },
  })
  paths[`${PREFIX}/events`] = {
    get: plain('Every event from now on, as server-sent events.', 'text/event-stream'),
  }
  paths[`${PREFIX}/sign-in`] = {
    post: plain(
      'Answers `{ token, name, scope, jobs? }` for a token or, once, for a sign-in code.',
      'application/json',
    ),
  }
  paths['/metrics'] = { get: plain('Prometheus metrics.', 'text/plain') }
  paths['/health'] = {
    get: {
      ...plain('Answers 200 while the store can be used, and otherwise 503.', 'application/json'),
      security: [],
    },
  }
  return {
    openapi: '3.1.0',
    info: { title: 'trawld', version: packageVersion },
    // From this document, so that it holds under any path that a proxy puts in front.
    servers: [{ url: '../..' }],
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }],
    paths,
  }
}
