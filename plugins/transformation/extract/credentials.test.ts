import { markdownBlocks } from 'trawld/sdk/content'
import { createTestJob, repositoryOf } from 'trawld/sdk/testing'
import { expect, onTestFinished, test } from 'vitest'
import { privateKey } from '../../../plugin-sdk/content/credentials/test/samples.ts'
import extract from './index.ts'
import { read } from './test/read.ts'

const part = (name: string, text: string) =>
  [
    '--b',
    `Content-Disposition: attachment; filename="${name}"`,
    'Content-Transfer-Encoding: base64',
    '',
    Buffer.from(text).toString('base64'),
  ].join('\n')

async function extracted(document) {
  const repository = repositoryOf([document])
  const job = await createTestJob({ repository, transformations: [extract] })
  onTestFinished(job.close)
  await job.run()
  return job.records()[0].text
}

test("a credential that is attached to a message stays out of the message's text", async () => {
  const parts = [part('a.txt', privateKey), part('prod.env', 'A=1'), part('b.txt', 'minutes')]
  const message = `Content-Type: multipart/mixed; boundary=b\n\n${parts.join('\n')}\n--b--\n`
  expect(await extracted({ id: 'a.eml', body: new Blob([message]) })).toBe('# b.txt\n\nminutes')
})

const manual = `A key in this format looks like this:\n\n${privateKey}\nKeep it safe.`

test.each([
  { id: 'tls.md', body: new Blob([manual]) },
  { id: 'tls.html', body: new Blob([`<pre>${manual}</pre>`]) },
  { id: 'row', text: manual },
])('$id keeps its text, without the key that it quotes', async (document) => {
  const text = await extracted(document)
  expect(text).toMatch(/looks like this.*\[private key removed\].*Keep it safe/s)
  for (const line of privateKey.split('\n').slice(1, -2)) expect(text).not.toContain(line)
})

test('a key file that a repository hands over stays whole', async () => {
  expect(await extracted({ id: 'key.pem', body: new Blob([privateKey]) })).toBe(privateKey.trim())
})

test('blocks are dropped where masking a key moves the text that they point at', async () => {
  const blocksOf = async (text: string) => {
    const document = { body: undefined, text, blocks: markdownBlocks(text) }
    return (await read('row', '', {}, document)).blocks
  }
  expect(await blocksOf(`${manual}\n\n# Next`)).toBeUndefined()
  expect(await blocksOf('Text\n\n# Next')).toHaveLength(2)
})
