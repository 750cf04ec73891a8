import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { AwsClient } from 'aws4fetch'
import { programs } from './programs.ts'
import { freePort, Server } from './server.ts'

export const KEYS = { accessKeyId: 'ADMINKEY', secretAccessKey: 'admin/secret+key' }
export const ROLE = 'arn:aws:iam::role/reader'

const allow = (statement: object) => ({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', ...statement }],
})

const users = {
  identities: [
    {
      name: 'admin',
      credentials: [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }],
      actions: ['Admin'],
    },
  ],
}

/** The role has just the rights that the README asks for. */
const roles = {
  sts: {
    issuer: 'test',
    signingKey: btoa('k'.repeat(32)),
    tokenDuration: '1h',
    maxSessionLength: '12h',
  },
  policy: { defaultEffect: 'Deny', storeType: 'memory' },
  policies: [
    {
      name: 'read',
      document: allow({ Action: ['s3:ListBucket', 's3:GetObject'], Resource: ['*'] }),
    },
  ],
  roles: [
    {
      roleName: 'reader',
      roleArn: ROLE,
      attachedPolicies: ['read'],
      trustPolicy: allow({ Principal: '*', Action: ['sts:AssumeRole'] }),
    },
  ],
}

/** An S3 store that verifies signatures and has an STS, with the bucket `docs`. */
export async function startSeaweedfs() {
  const server = new Server()
  writeFileSync(join(server.dir, 'users.json'), JSON.stringify(users))
  writeFileSync(join(server.dir, 'roles.json'), JSON.stringify(roles))
  const services = ['master', 'volume', 'filer', 's3']
  const names = services.flatMap((name) => [`${name}.port`, `${name}.port.grpc`])
  const first = await freePort([...names.keys()])
  const url = `http://127.0.0.1:${first + names.indexOf('s3.port')}`
  const client = new AwsClient({ ...KEYS, service: 's3', region: 'us-east-1', retries: 0 })
  async function put(path: string, body?: string | Buffer, headers = {}) {
    const response = await client.fetch(`${url}/docs${path}`, { method: 'PUT', body, headers })
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`)
  }
  await server.start({
    command: [
      ...[programs.seaweedfs() as string, 'server', '-dir=.', '-ip=127.0.0.1'],
      ...names.map((name, at) => `-${name}=${first + at}`),
      ...['-master.volumeSizeLimitMB=10', '-volume.max=30', '-volume.minFreeSpace=0'],
      ...['-s3', '-s3.config=users.json', '-s3.iam.config=roles.json', '-s3.port.iceberg=0'],
      ...['-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
    ],
    async ready() {
      // An earlier try may have made the bucket, and then found no volume to write to.
      await put('').catch(() => {})
      await put('/.ready', 'hidden')
    },
  })
  return { server, url, put }
}
