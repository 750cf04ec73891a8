import { deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { decompress } from 'trawld/sdk/http'
import { createTestJob } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test } from 'vitest'
import extract from '../../transformation/extract/index.ts'
import feed from '../feed/index.ts'
import s3 from '../s3/index.ts'
import { startStore } from '../s3/test/store.ts'
import web from './index.ts'
import { send, serve } from './test/site.ts'

/** One frame with one uncompressed block (RFC 8878), since Node 20 cannot make one. */
function zstdFrame(text: string): Buffer {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, 0, 0, 0])
  head.writeUIntLE((text.length << 3) | 1, 6, 3)
  return Buffer.concat([head, Buffer.from(text)])
}

const sources = {
  async web(encode, headers) {
    const { origin } = await serve({ '/': send(encode('<p>words'), headers) })
    return [web, { urls: [`${origin}/`] }]
  },
  async feed(encode, headers) {
    const item = '<item><guid>a</guid><description>words</description></item>'
    const xml = `<rss version="2.0"><channel><title>t</title>${item}</channel></rss>`
    const { origin } = await serve({ '/': send(encode(xml), headers) })
    return [feed, { urls: [`${origin}/`] }]
  },
  async s3(encode, headers) {
    const store = await startStore({ 'a.txt': 'words' })
    const body = encode('words')
    const reply = {
      body,
      headers: { ...headers, etag: 'a'.repeat(32), 'content-length': body.length },
    }
    store.interfere = (url) => (url.includes('?') ? undefined : reply)
    return [s3, store.options]
  },
}

describe.each(Object.keys(sources))('%s', (name) => {
  async function crawl(coding: string, encode) {
    const repository = await sources[name](encode, { 'content-encoding': coding })
    const job = await createTestJob({ repository, transformations: [extract] })
    onTestFinished(job.close)
    const { summary } = await job.run()
    const story = JSON.stringify([summary, job.logs])
    return { texts: job.records().map(({ text }) => text), story }
  }

  test.each([
    ['deflate', deflateRawSync],
    ['gzip,aws-chunked', gzipSync],
  ])('reads %s', async (coding, encode) => {
    expect((await crawl(coding, encode)).texts).toEqual(['words'])
  })

  test('fails, and says why, for a coding that it does not know', async () => {
    const { texts, story } = await crawl('compress', gzipSync)
    expect(texts).toEqual([])
    expect(story).toContain('its Content-Encoding, compress, is not')
  })

  test('reads all of zstd, or says which Node does', async () => {
    const inTwoFrames = (text) => Buffer.concat([text.slice(0, 4), text.slice(4)].map(zstdFrame))
    const { texts, story } = await crawl('zstd', inTwoFrames)
    const isRefused = story.includes('zstd, needs the latest Node')
    expect(texts).toEqual(isRefused ? [] : ['words'])
    if (Number.parseInt(process.versions.node, 10) >= 26) expect(isRefused).toBe(false)
  })
})

test.each(['identity', 'None', 'UTF-8', 'text/html', ''])('"%s" is no coding', async (coding) => {
  expect(`${await decompress(Buffer.from('words'), coding, 100)}`).toBe('words')
})

test.each([deflateSync, deflateRawSync])(
  'deflate is whole and within the limit',
  async (deflate) => {
    const body = deflate('words '.repeat(100))
    expect(await decompress(body, 'deflate', 600)).toHaveLength(600)
    await expect(decompress(body, 'deflate', 599)).rejects.toThrow('larger than the limit')
    await expect(decompress(body.subarray(0, -3), 'deflate', 600)).rejects.toThrow('damaged')
  },
)

test('zstd that is cut short is never taken for whole', async () => {
  const cut = zstdFrame('words').subarray(0, -1)
  await expect(decompress(cut, 'zstd', 100)).rejects.toThrow(/damaged|needs the latest Node/)
})
