import type { PluginKind } from 'trawld/sdk'
import type { JsonSchema } from '../../config/json-schema.ts'
import type * as steps from '../../definitions/resolve-step.ts'

// The daemon's own schemas need zod and Node, which the browser must not load. These are typed by
// those, so the type check fails as soon as the two differ.

/** An output's `transformations` are steps, and have a field of their own. */
type HostOption<Kind extends PluginKind> = Exclude<
  keyof (typeof steps.hostOptions)[Kind]['shape'],
  'transformations'
>

/** The options that the host reads itself, beside a plugin's own. */
export const hostOptions: { [Kind in PluginKind]: Record<HostOption<Kind>, JsonSchema> } = {
  repository: {
    watch: {
      type: 'boolean',
      default: false,
      description: 'Follows the source while a daemon serves, if its plugin can',
    },
  },
  transformation: {},
  output: {
    reconcile: {
      type: 'boolean',
      default: true,
      description: "Lists the job's records when they are in doubt, and deletes unknown ones",
    },
  },
  notification: {
    events: {
      type: 'array',
      items: { type: 'string' },
      description: 'The events to send; by default the ends of runs, holds, blocks and staleness',
    },
  },
  authority: {},
}
