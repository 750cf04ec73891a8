import { z } from 'trawld/sdk'
import { isoTime, shape, type TypeOf } from '../shapes.ts'

// Kept out of `status.ts`, so that a command which has no cluster does not load that.

export const daemonShape = shape('Daemon', 'A daemon of a cluster', () =>
  z.object({
    name: z.string(),
    url: z.string().optional(),
    version: z.string(),
    startedAt: isoTime(),
    self: z.boolean().describe('It is the one that answered'),
    leads: z.int().describe('How many jobs it leads'),
    runners: z.int().describe('How many runners it has'),
    notes: z
      .array(z.string())
      .describe('How it differs from the others, and what work it takes none of'),
  }),
)
export type DaemonView = TypeOf<typeof daemonShape>
