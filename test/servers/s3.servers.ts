import { gzipSync } from 'node:zlib'
import { AwsClient } from 'aws4fetch'
import { createTestJob } from 'trawld/sdk/testing'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import s3 from '../../plugins/repository/s3/index.ts'
import { chainProject } from '../../plugins/repository/s3/test/chain-project.ts'
import extract from '../../plugins/transformation/extract/index.ts'
import { isX64 } from './programs.ts'
import { KEYS, ROLE, startSeaweedfs } from './seaweedfs.ts'

describe.runIf(isX64)('SeaweedFS', () => {
  const texts = { 'plain/a.txt': 'one', "plain/a (b)/c+d é'*%=&.txt": 'two' }
  let store: Awaited<ReturnType<typeof startSeaweedfs>>
  beforeAll(async () => {
    store = await startSeaweedfs()
    for (const [key, text] of Object.entries(texts)) {
      await store.put(`/${key.split('/').map(encodeURIComponent).join('/')}`, text)
    }
  })
  afterAll(() => store?.server.close())

  const optionsWith = (more = {}) => ({
    endpoint: store.url,
    bucket: 'docs',
    prefix: 'plain/',
    ...more,
  })

  async function crawl(more: object) {
    const job = await createTestJob({
      repository: [s3, optionsWith(more)],
      transformations: [extract],
    })
    onTestFinished(job.close)
    const { summary } = await job.run()
    const found = () => Object.fromEntries(job.records().map(({ id, text }) => [id, text]))
    return { job, summary, found }
  }

  async function assumeRole() {
    const sts = new AwsClient({ ...KEYS, service: 'sts', region: 'us-east-1' })
    const form = {
      Action: 'AssumeRole',
      Version: '2011-06-15',
      RoleArn: ROLE,
      RoleSessionName: 'test',
    }
    const headers = { 'content-type': 'application/x-www-form-urlencoded' }
    const response = await sts.fetch(store.url, { headers, body: `${new URLSearchParams(form)}` })
    const xml = await response.text()
    expect(response.status, xml).toBe(200)
    const field = (name: string) => new RegExp(`<${name}>(.*?)<`).exec(xml)?.[1]
    return {
      accessKeyId: field('AccessKeyId'),
      secretAccessKey: field('SecretAccessKey'),
      sessionToken: field('SessionToken'),
    }
  }

  test('takes its signatures for odd keys, and refuses a wrong secret', async () => {
    expect((await crawl(KEYS)).found()).toEqual(texts)
    const { summary } = await crawl({ ...KEYS, secretAccessKey: 'wrong' })
    expect(summary.error).toMatch(/403: SignatureDoesNotMatch/)
  })

  test('takes a session token, and nothing is deleted once one is refused', async () => {
    const session = await assumeRole()
    const { job, found } = await crawl(session)
    expect(found()).toEqual(texts)
    await job.edit({ repository: [s3, optionsWith({ ...session, sessionToken: 'spent' })] })
    expect((await job.run()).summary.result).toBe('failed')
    expect(found()).toEqual(texts)
  })

  test("assumes a profile's role", async () => {
    const here = chainProject(optionsWith(), store.url)
    here.write({
      'aws-config': `[default]\nrole_arn = ${ROLE}\nsource_profile = admin\n`,
      'aws-credentials': `[admin]
        aws_access_key_id = ${KEYS.accessKeyId}
        aws_secret_access_key = ${KEYS.secretAccessKey}`,
    })
    const { stdout, stderr } = await here.cli('run', 'docs')
    expect(here.texts(), stdout + stderr).toEqual(texts)
  })

  test('decodes an object that was stored compressed, or fails it', async () => {
    await store.put('/coded/known.txt', gzipSync('words'), { 'content-encoding': 'gzip' })
    await store.put('/coded/unknown.txt', Buffer.from([4, 34, 77, 24]), {
      'content-encoding': 'lz4',
    })
    const { summary, found } = await crawl({ ...KEYS, prefix: 'coded/' })
    expect(found()).toEqual({ 'coded/known.txt': 'words' })
    expect(summary).toMatchObject({ failed: 1 })
  })
})
