import { createInstance, createTestJob } from 'trawld/sdk/testing'
import { expect, onTestFinished, test } from 'vitest'
import { privateKey } from '../../../plugin-sdk/content/credentials/test/samples.ts'
import s3 from './index.ts'
import { startStore } from './test/store.ts'

test('credentials are left out, unless `include` names them', async () => {
  const objects = { 'x/a': 'a', 'x/deploy': privateKey, 'x/prod.env': 'A=1', 'x/test.env': 'A=2' }
  const store = await startStore(objects)
  const options = { ...store.options, prefix: 'x/', include: ['**', '/test.env'] }
  const job = await createTestJob({ repository: [s3, options] })
  onTestFinished(job.close)
  await job.run()
  expect(job.records().map(({ id }) => id)).toEqual(['x/a', 'x/test.env'])
  expect((await job.explain('x/deploy')).reason).toContain('private key')
})

test.each(['endpoint', 'baseUrl'])('a token in `%s` is refused', async (name) => {
  const options = { bucket: 'docs', [name]: 'http://127.0.0.1/?sig=fake' }
  await expect(createInstance(s3, options)).rejects.toThrow('cannot hold a token')
})
