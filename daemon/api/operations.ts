import { resolve } from 'node:path'
import { z } from 'trawld/sdk'
import { pluginKinds } from '../../plugin-sdk/kinds.ts'
import { backup } from '../backup/backup.ts'
import { transferredShape } from '../backup/file.ts'
import { restore } from '../backup/restore.ts'
import { daemonShape } from '../cluster/daemon-view.ts'
import type { Performer } from '../cluster/router.ts'
import { stepObjectSchema } from '../config/job-schema.ts'
import { mapValues } from '../config/json-schema.ts'
import type { Daemon } from '../daemon.ts'
import { connectionWarnings } from '../definitions/connection-names.ts'
import { deleteConnection, putDefinition, requireDefined, toTry } from '../definitions/editing.ts'
import { shownDefinition } from '../definitions/masking.ts'
import { withJobs } from '../definitions/plugin-uses.ts'
import { packageVersion } from '../installation.ts'
import { laneShape } from '../jobs/lanes.ts'
import { checkConnection } from '../plugin-calls/check.ts'
import { definitionFields } from '../reports/job-view.ts'
import { shape, type TypeOf } from '../shapes.ts'
import { LOCAL } from './access.ts'
import { accessOperations } from './access-operations.ts'
import { consentOperations } from './consent-operations.ts'
import { hookOperation } from './hook-operation.ts'
import { jobOperations } from './job-operations.ts'
import { named, type Operation, operation, putting, routeOf, trial } from './operation.ts'
import { checkShape, pluginShape } from './plugin-shapes.ts'
import { reportOperations } from './report-operations.ts'
import { searchOperations } from './search-operations.ts'

const statusShape = shape(
  'Status',
  'The daemon. A token that is limited to some jobs gets no `configError`, `warnings` or `daemons`',
  () =>
    z.object({
      version: z.string(),
      serving: z.boolean().describe('A daemon is serving, and carries runs out'),
      lanes: z.array(laneShape()),
      storeError: z.string().optional().describe('Why the store cannot be used'),
      configError: z
        .string()
        .optional()
        .describe('What is wrong with the file. The last good configuration stays in force'),
      warnings: z.array(z.string()).optional(),
      daemons: z.array(daemonShape()).optional().describe('In a cluster, its daemons'),
    }),
)

const connectionShape = shape('Connection', 'A plugin with its options, under a name', () =>
  z.object({
    name: z.string(),
    ...definitionFields(),
    usedAs: z.enum(pluginKinds).optional().describe('The kind of step that jobs use it as'),
    jobs: z.array(z.string()).describe('The jobs that use it'),
  }),
)

function viewConnection(daemon: Daemon, name: string): TypeOf<typeof connectionShape> {
  const { definitions } = daemon
  requireDefined(definitions, 'connections', name)
  return {
    name,
    origin: definitions.connections.get(name)?.origin,
    ...shownDefinition(daemon, 'connections', name),
    usedAs: definitions.kindOf(name),
    jobs: definitions.jobsUsing(name),
  }
}

function transfer(name: string, summary: string, action: typeof backup | typeof restore) {
  return operation({
    method: 'POST',
    path: `/${name}`,
    scope: 'admin',
    summary,
    input: z.object({
      file: z.string().min(1).describe("A path on the daemon's machine"),
      job: z.string().optional().describe('Only this job'),
    }),
    output: transferredShape,
    run: (daemon, { file, job }) =>
      action(daemon, resolve(daemon.definitions.config.baseDir, file), job),
  })
}

/** An item's id may be a URL with a key in it. */
function withUrlsScrubbed<Table extends Record<string, Operation>>(table: Table): Table {
  const scrubbing = (entry: Operation): Operation => ({
    ...entry,
    run: async (daemon, ...rest) => daemon.scrubber.scrubValue(await entry.run(daemon, ...rest)),
  })
  return mapValues(table, scrubbing) as Table
}

function withActions<Table extends Record<string, Operation>>(table: Table): Table {
  const inWords = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
  return mapValues(table, (entry, key) => ({ ...entry, action: inWords(key) })) as Table
}

export const operations = withActions({
  ...accessOperations,
  ...jobOperations,
  ...withUrlsScrubbed(reportOperations),
  status: operation({
    method: 'GET',
    path: '/status',
    scope: 'read',
    filtersJobs: true,
    summary: 'The daemon, its lanes, and anything that is wrong with it.',
    input: z.object({}),
    output: statusShape,
    async run(daemon, _, { router, access }) {
      const storeError = daemon.health.problem
      const brief = {
        version: packageVersion,
        serving: router?.attended ?? daemon.serving,
        lanes: daemon.lanes.usage,
        storeError,
      }
      const warnings = connectionWarnings(daemon)
      const rest = {
        configError: daemon.configError,
        warnings: warnings.length > 0 ? warnings : undefined,
        daemons: storeError ? undefined : await router?.daemons(),
      }
      // The rest may name any job.
      return { ...brief, ...(access.jobs ? undefined : rest) }
    },
  }),
  listPlugins: operation({
    method: 'GET',
    path: '/plugins',
    scope: 'read',
    summary: 'Every plugin.',
    input: z.object({}),
    output: () => z.array(pluginShape()),
    run: ({ catalog, scrubber, definitions }) =>
      withJobs(catalog, definitions).map((plugin) => ({
        ...plugin,
        error: plugin.error && scrubber.scrub(plugin.error),
      })),
  }),
  listConnections: operation({
    method: 'GET',
    path: '/connections',
    scope: 'read',
    summary: 'Every connection.',
    input: z.object({}),
    output: () => z.array(connectionShape()),
    run: (daemon) =>
      [...daemon.definitions.connections.keys()].sort().map((name) => viewConnection(daemon, name)),
  }),
  getConnection: operation({
    method: 'GET',
    path: '/connections/{name}',
    scope: 'read',
    summary: 'A connection, with the jobs that use it.',
    input: named,
    output: connectionShape,
    run: (daemon, { name }) => viewConnection(daemon, name),
  }),
  putConnection: operation({
    method: 'PUT',
    path: '/connections/{name}',
    scope: 'admin',
    summary: 'Creates or replaces a connection. The change reaches the jobs that use it.',
    input: putting,
    definition: stepObjectSchema,
    output: connectionShape,
    async run(daemon, { name, definition, version }) {
      await putDefinition(daemon, 'connections', name, definition ?? {}, version)
      return viewConnection(daemon, name)
    },
  }),
  deleteConnection: operation({
    method: 'DELETE',
    path: '/connections/{name}',
    scope: 'admin',
    summary: 'Removes a connection that no job uses.',
    input: named,
    output: () => z.object({ name: z.string(), state: z.literal('deleted') }),
    async run(daemon, { name }) {
      await deleteConnection(daemon, name)
      return { name, state: 'deleted' } as const
    },
  }),
  checkConnection: operation({
    method: 'POST',
    path: '/connections/{name}/check',
    scope: 'operate',
    readOnly: true,
    summary: 'Tests a connection.',
    input: named.extend({ definition: trial }),
    output: checkShape,
    run: async (daemon, { name, definition }) =>
      checkConnection(name, await toTry(daemon, 'connections', name, definition), daemon),
  }),
  ...consentOperations,
  ...searchOperations,
  backup: transfer('backup', 'Writes all state, or one job’s, to a file.', backup),
  restore: transfer('restore', 'Loads a backup.', restore),
})

export type Operations = typeof operations

export const performRequest: Performer = async (daemon, { route, input }, requester) => {
  const entry = ([...Object.values(operations), hookOperation] as Operation[]).find(
    (one) => routeOf(one) === route,
  )
  if (!entry) {
    throw new Error(`the daemon that was asked has trawld ${packageVersion}, which lacks that`)
  }
  return entry.run(daemon, input as Record<string, unknown>, { ...requester, access: LOCAL })
}
