import { byteSize, duration, z } from 'trawld/sdk'
import { jobSchema, stepObjectSchema } from './job-schema.ts'
import { RUNNER_MEMORY } from './runner-memory.ts'
import { nameSchema } from './values.ts'

const portSchema = z.int().min(0).max(65535)
const lanesSchema = z
  .array(z.object({ priority: z.int().min(1).max(10), slots: z.int().nonnegative() }))
  .min(1)

export const configSchema = z.object({
  data: z.string().default('./trawld-data').describe('The data directory'),
  store: z
    .string()
    .regex(/^(postgres(ql)?:\/\/.*)?$/i, 'expected a URL such as postgres://user@host/database')
    .optional()
    .describe('A PostgreSQL database that several daemons share; LevelDB under `data` by default'),
  machine: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe(
      'In a cluster: daemons with the same name here see the same files; the host name by default',
    ),
  lease: duration()
    .refine((ms) => ms >= 2000, 'a lease lasts at least 2s')
    .prefault('10s')
    .describe('In a cluster: how long a silent daemon is waited for'),
  pluginDirs: z
    .array(z.string())
    .optional()
    .describe('Folders of plugins; `plugins` beside the file by default'),
  server: z
    .object({
      host: z.string().default('127.0.0.1'),
      port: portSchema.default(7700),
      publicUrl: z
        .url({
          protocol: /^https?$/,
          error: 'expected an address such as https://example.org/trawld',
        })
        .overwrite((url) => url.replace(/\/+$/, ''))
        .optional(),
      token: z
        .string()
        .regex(/^[!-~]*$/, 'a token is ASCII, with no spaces')
        .optional(),
    })
    .prefault({})
    .describe('Where the API listens, its address behind a proxy, and its token'),
  network: z
    .object({
      proxy: z.url().optional(),
      noProxy: z.array(z.string()).optional(),
      ca: z.string().optional(),
    })
    .prefault({})
    .describe('A proxy, hosts to reach without it, and a file of certificate authorities'),
  lanes: lanesSchema
    .default([{ priority: 1, slots: 8 }])
    .describe('A run takes a free slot at or below its priority'),
  runnerMemory: byteSize()
    .refine((bytes) => bytes >= 150e6, 'a runner needs at least 150MB')
    .prefault(`${RUNNER_MEMORY / 1e9}GB`)
    .describe('The most memory for one runner'),
  keepRuns: z
    .int()
    .positive()
    .default(200)
    .describe("How many of each job's runs stay in its history"),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error'])
    .default('info')
    .describe('The least level that is logged'),
  connections: z
    .record(nameSchema, stepObjectSchema)
    .default({})
    .describe('Plugins with options, named for reuse'),
  jobs: z.record(nameSchema, jobSchema).default({}).describe('The jobs, by name'),
})

export type Settings = z.output<typeof configSchema>
export type Lanes = Settings['lanes']
