import { randomUUID } from 'node:crypto'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { defaultExclude, defineConfig } from 'vitest/config'

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url))

/** Simulations, tests that start daemons and runners, and the slowest others. `npm run test:long` has them. */
export const longTests = [
  'test/{atlassian,drives,e2e,failover,fixtures,registry,simulation,soak}/**/*.test.ts',
  'test/docs.test.ts',
  'test/jobs/{backup,schedules,states}.test.ts',
  'plugins/repository/{feed,git,rest,s3,web}/**/*.test.ts',
  'plugins/repository/filesystem/mount-guard.test.ts',
  'plugins/transformation/extract/limits.test.ts',
]

export default defineConfig({
  resolve: {
    alias: [{ find: /^trawld\/sdk(.*)/, replacement: source('plugin-sdk$1/index.ts') }],
  },
  test: {
    include: ['{daemon,plugin-sdk,plugins,config,test}/**/*.test.ts'],
    exclude: [...defaultExclude, ...longTests],
    // Empty places, so that no test finds what `trawld setup` has installed, or the user's tokens.
    env: {
      TRAWLD_SETUP_DIR: join(tmpdir(), `trawld-setup-${randomUUID()}`),
      XDG_STATE_HOME: join(tmpdir(), `trawld-state-${randomUUID()}`),
    },
    // Many tests wait on child processes, so more of them than cores keeps the cores busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
})
