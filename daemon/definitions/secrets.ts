import { namedSecretsIn, secretsIn } from '../config/secrets.ts'
import type { Needs } from '../context.ts'
import { schemasNamed } from '../registry/catalog.ts'
import type { Definitions } from './definitions.ts'
import { throughConnection } from './resolve-step.ts'

/** Teaches the scrubber every secret. Jobs that are as they were in `before` have nothing new. */
export function learnSecrets(
  { scrubber, catalog }: Needs<'scrubber' | 'catalog'>,
  definitions: Definitions,
  before?: Definitions,
): void {
  const { server, network, store } = definitions.config
  scrubber.learn([server.token, ...secretsIn([network.proxy, store], {})])
  const learn = (steps: Definitions['connectionSteps'][string][], job?: string) => {
    const plugins = catalog.available(definitions.privateDirs(job ?? ''))
    for (const step of steps) {
      const { name, options } = throughConnection(step, definitions.connectionSteps)
      scrubber.learn(secretsIn(options, { anyOf: schemasNamed(plugins, name) }))
    }
  }
  learn(Object.keys(definitions.connectionSteps).map((use) => ({ use })))
  for (const [job, { value }] of definitions.jobs) {
    if (before?.config === definitions.config && !definitions.differsFrom(before, job)) continue
    learn(definitions.stepsOf(job), job)
    scrubber.learn(namedSecretsIn(value?.arguments))
  }
}
