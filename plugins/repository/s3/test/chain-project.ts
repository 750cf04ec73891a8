import { project, toJsonl } from '../../../../test/helpers/drop-ins.ts'

/**
 * A project whose job `docs` uses `credentialChain`. It sees nothing of this machine's AWS setup, and
 * every service that gives credentials is at `url`, so that no real one is ever asked.
 */
export function chainProject(options: object, url: string) {
  const repository = { use: 's3', ...options, credentialChain: true }
  const here = project({
    'trawld.yaml': { jobs: { docs: { repository, transformations: ['extract'], ...toJsonl } } },
  })
  const inherited = Object.keys(process.env).filter((name) => name.startsWith('AWS_'))
  here.env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined as any])),
    AWS_CONFIG_FILE: here.path('aws-config'),
    AWS_SHARED_CREDENTIALS_FILE: here.path('aws-credentials'),
    AWS_EC2_METADATA_SERVICE_ENDPOINT: url,
    AWS_ENDPOINT_URL: url,
  }
  return here
}
