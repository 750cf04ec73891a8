import { gzipSync } from 'node:zlib'
import { utils, write } from '@e965/xlsx'
import fc from 'fast-check'
import { packTar } from 'modern-tar'
import { expect, test } from 'vitest'
import { read, skipReason } from './test/read.ts'
import { zip } from './test/samples.ts'

const workbook = (bookType: 'xls' | 'xlsb'): Buffer =>
  write(utils.book_new(utils.aoa_to_sheet([['Tea', 4006381333931]])), { bookType, type: 'buffer' })

test.each(['xls', 'xlsb'] as const)('a .%s is read', async (type) => {
  expect((await read(`a.${type}`, workbook(type))).text).toContain('Tea | 4006381333931')
})

test('a zip leaves out credentials, and warns of a damaged member', async () => {
  const file = zip({ 'a.txt': 'minutes', 'prod.env': 'A=1', 'b.pdf': '%PDF-1.4 cut' })
  const { text, warning } = await read('a.zip', file)
  expect(text).toBe('# a.txt\n\nminutes')
  expect(warning).toContain('b.pdf')
})

test('a gzipped tar is read, and a bomb is refused', async () => {
  const tar = await packTar([{ header: { name: 'a.txt', size: 3 }, body: 'tea' }])
  expect((await read('a.tgz', gzipSync(tar))).text).toBe('# a.txt\n\ntea')
  const bomb = gzipSync(Buffer.alloc(2e6))
  expect(await skipReason('a.gz', bomb, { maxUnpacked: '1MB' })).toContain('`maxUnpacked`')
})

test.each([
  ['Привет, мир', Buffer.from('cff0e8e2e5f22c20ece8f0', 'hex'), {}],
  ['déjà vu à côté', Buffer.from('déjà vu à côté', 'latin1'), {}],
  ['Größe \ufffd', Buffer.from([...Buffer.from('Größe '), 0xe9]), {}],
  ['да', Buffer.from('c4c1', 'hex'), { charset: 'koi8-r' }],
])('%s is decoded', async (text, bytes, options) => {
  expect((await read('a.txt', bytes, options)).text).toBe(text)
})

test('a damaged compound file gives no unforeseen error', async () => {
  const whole = workbook('xls')
  const edits = fc.array(fc.tuple(fc.integer({ min: 8, max: 2047 }), fc.nat(255)))
  const property = fc.asyncProperty(edits, async (changes) => {
    const damaged = Buffer.from(whole)
    for (const [at, byte] of changes) damaged[at] = byte
    const result = await read('a.xls', damaged).then(
      () => 'read',
      (error) => error.constructor.name,
    )
    expect(result).toMatch(/^(read|SkipDocument|CorruptFile)$/)
  })
  await fc.assert(property, { seed: 1, numRuns: 100 })
})
