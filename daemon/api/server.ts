import { type FastifyInstance, type FastifyReply, type FastifyRequest, fastify } from 'fastify'
import type { Router } from '../cluster/router.ts'
import { isRecord } from '../config/json-schema.ts'
import type { Daemon } from '../daemon.ts'
import { TrawldError } from '../errors.ts'
import { type Access, allowsJob, requireScope } from './access.ts'
import { Authentication, bearerOf } from './authentication.ts'
import { addDashboard, dashboardFiles } from './dashboard-files.ts'
import { addDocsPage, isDocsFile } from './docs-page.ts'
import { errorReply } from './error-reply.ts'
import { streamEvents } from './event-stream.ts'
import { addHooks, HOOKS } from './hooks.ts'
import { addMcp } from './mcp-route.ts'
import { createMetrics } from './metrics.ts'
import { openApiDocument } from './openapi.ts'
import { type Operation, perform } from './operation.ts'
import { operations } from './operations.ts'
import { PREFIX } from './requests.ts'
import { stateOperations } from './state-operations.ts'

declare module 'fastify' {
  interface FastifyRequest {
    access: Access
  }
  interface FastifyContextConfig {
    /** A route that names none is for admins alone. */
    scope?: Access['scope']
  }
}

const SIGN_IN = `${PREFIX}/sign-in`
const OPEN_ROUTES = ['/health', SIGN_IN, HOOKS]
const MAX_BODY_BYTES = 4_000_000
/** An address may hold the 2,000 names of a reader. */
const MAX_HEAD_BYTES = 256_000

/** A proxy may pass on the path under which it shows the daemon. */
function withoutPublicPath(url: string, publicUrl: string | undefined): string {
  const prefix = publicUrl ? new URL(publicUrl).pathname : '/'
  const isOwn = url.startsWith(`${PREFIX}/`) || isDocsFile(url)
  return prefix !== '/' && !isOwn && url.startsWith(`${prefix}/`) ? url.slice(prefix.length) : url
}

function inputOf(entry: Operation, { query, body, params }: FastifyRequest): object {
  if (entry.definition)
    return { version: Object(query).version, ...(params as object), definition: body }
  if (body !== undefined && !isRecord(body)) {
    throw new TrawldError('bad_request', 'the body must be a JSON object')
  }
  return { ...(query as object), ...body, ...(params as object) }
}

async function answer(
  entry: Operation,
  daemon: Daemon,
  router: Router | undefined,
  request: FastifyRequest,
  reply: FastifyReply,
) {
  const gone = new AbortController()
  const response = reply.raw
  response.on('close', () => gone.abort())
  const emit = (line: unknown) => {
    if (!response.headersSent) {
      reply.hijack().raw.writeHead(200, { 'content-type': 'application/x-ndjson' })
    }
    response.write(`${JSON.stringify(line)}\n`)
  }
  const result = perform(entry, daemon, inputOf(entry, request), {
    signal: gone.signal,
    emit,
    router,
    access: request.access,
  })
  if (!entry.streams) return result
  try {
    emit(await result)
  } catch (error) {
    if (!response.headersSent && !gone.signal.aborted) throw error
    if (!gone.signal.aborted) emit(errorReply(error, daemon).body)
  }
  response.end()
}

/** The control API. `token` is asked for each request, since the configuration may change it. */
export async function createServer(
  daemon: Daemon,
  token: () => string,
  router?: Router,
): Promise<FastifyInstance> {
  const fail = (error: unknown, _request: FastifyRequest, reply: FastifyReply) => {
    const { status, body } = errorReply(error, daemon)
    if (status === 429) reply.header('retry-after', '10')
    if (status === 401) reply.header('www-authenticate', 'Bearer')
    // Closing on a client that is still sending would hide the answer behind a broken pipe.
    return reply.removeHeader('connection').code(status).send(body)
  }
  const app = fastify({
    bodyLimit: MAX_BODY_BYTES,
    http: { maxHeaderSize: MAX_HEAD_BYTES },
    forceCloseConnections: true,
    requestTimeout: 60_000,
    frameworkErrors: fail,
    rewriteUrl: ({ url = '/' }) =>
      withoutPublicPath(url, daemon.definitions.config.server.publicUrl),
    routerOptions: { maxParamLength: 500 },
  })
  app.setErrorHandler(fail)
  app.setNotFoundHandler(({ method }) => {
    throw new TrawldError(
      'no_such_route',
      `there is no such ${method} route; see ${PREFIX}/openapi.json`,
    )
  })

  // `curl -d` sends JSON as a form, and many clients call an empty body JSON.
  const parseJson = app.getDefaultJsonParser('error', 'error')
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'string' }, (request, body, done) => {
    if (body === '') done(null, undefined)
    else {
      void parseJson(request, body as string, (error, value) =>
        done(error && new TrawldError('bad_request', 'the body is not valid JSON'), value),
      )
    }
  })

  addMcp(app, daemon, router)
  const authentication = new Authentication(daemon, token)
  app.addHook('onRequest', async (request, reply) => {
    reply.header('x-content-type-options', 'nosniff')
    const { url: route = '', config } = request.routeOptions
    if (OPEN_ROUTES.includes(route) || isDocsFile(route) || route in dashboardFiles) return
    request.access = await authentication.identify(bearerOf(request))
    // If the client left meanwhile, no `close` is coming to remove a stream's listeners.
    if (reply.raw.destroyed) return reply.hijack()
    if (route) requireScope(request.access, config.scope ?? 'admin')
  })

  const metrics = createMetrics(daemon)
  const forReaders = { config: { scope: 'read' } } as const
  app.get('/health', async (_, reply) => {
    // Anyone may ask, so the cause, which names paths and hosts, is left to `/status`.
    const isWell = await daemon.health.isWell()
    if (isWell) return { status: 'ok' }
    return reply.code(503).send({ status: 'unhealthy', message: 'the store cannot be used' })
  })
  app.get('/metrics', forReaders, async ({ access }, reply) =>
    reply.type('text/plain; version=0.0.4; charset=utf-8').send(await metrics(access)),
  )
  app.get(`${PREFIX}/openapi.json`, forReaders, openApiDocument)
  app.get(`${PREFIX}/events`, forReaders, (request, reply) => {
    authentication.guard(reply.raw, bearerOf(request))
    streamEvents(daemon, reply.hijack().raw, (job) => allowsJob(request.access, job))
  })
  for (const entry of [operations, stateOperations].flatMap(Object.values) as Operation[]) {
    app.route({
      method: entry.method,
      url: PREFIX + entry.path.replace('{name}', ':name'),
      config: { scope: entry.scope },
      handler(request, reply) {
        if (entry.streams) authentication.guard(reply.raw, bearerOf(request))
        return answer(entry, daemon, router, request, reply)
      },
    })
  }
  // It has no use for a body, and reads one before it knows who sent it.
  app.post(SIGN_IN, { bodyLimit: 1000 }, (request) => authentication.signIn(bearerOf(request)))
  addHooks(app, daemon, router)
  addDashboard(app)
  addDocsPage(app)
  return app
}
