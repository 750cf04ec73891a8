import { expect, test } from 'vitest'
import type { Line } from './ocr/engine.ts'
import { imagePages } from './ocr/image-pages.ts'
import { pageTextOf } from './ocr/page-text.ts'
import { read, skipReason } from './test/read.ts'
import { pdfOf } from './test/samples.ts'
import { blank, pngOf, shown, tiffOf, typed } from './test/scans.ts'

// OCR is not set up here. test/servers/ocr.servers.ts has the engine.

const scan = shown(blank(8, 8))
const letter = typed(Array(6).fill('We thank you for your order of the fourth of May.'))
const command = expect.stringContaining('`trawld setup ocr`')

test.each([
  ['a scanned PDF', pdfOf([scan]), true],
  ['a TIFF', tiffOf([blank(600, 800)]), true],
  ['a PNG', pngOf(blank(600, 800)), false],
])('%s is skipped, with the command', async (_, bytes, warns) => {
  await expect(read('file', bytes)).rejects.toMatchObject({ message: command, warns })
})

test('a partly scanned PDF has a warning, in which a stamped scan counts', async () => {
  const stamped = scan + typed(['RECEIVED 4 May'])
  expect(await read('a.pdf', pdfOf([letter, scan, stamped]))).toMatchObject({
    text: expect.stringContaining('We thank you'),
    warning: 'scanned pages 2, 3 cannot be read without OCR: run `trawld setup ocr`',
  })
})

test.each([
  ['a blank page', ''],
  ['a logo', shown(blank(8, 8), [100, 50])],
  ['a figure with a caption', shown(blank(8, 8), [500, 400]) + typed(['Figure 1'])],
  ['a scan that has its text', scan + letter],
])('%s needs no OCR', async (_, page) => {
  expect(await read('a.pdf', pdfOf([letter, page]))).toMatchObject({ warning: undefined })
})

test('the command names the languages that are missing', async () => {
  const reason = await skipReason('a.pdf', pdfOf([scan]), { ocrLanguages: ['deu', 'fra'] })
  expect(reason).toContain('`trawld setup ocr --languages deu,fra`')
})

test('icons and huge pictures are told by their headers', async () => {
  const huge = { ...blank(1, 1), width: 30_000, height: 30_000 }
  expect(await skipReason('a.png', pngOf(blank(64, 64)))).toContain('too small')
  expect(await skipReason('a.png', pngOf(huge))).toContain('too large')
  expect(await skipReason('a.tif', tiffOf([blank(600, 800), huge]))).toContain('too large')
})

test("a JPEG's size is its own, and not its thumbnail's", () => {
  const jpeg = Buffer.from('ffd8' + 'ffe1000bffc000110800100010' + 'ffffc200110803200258', 'hex')
  expect(imagePages(jpeg).pages).toMatchObject([{ width: 600, height: 800 }])
})

test('a TIFF that is cut short is corrupt, and one that loops has each page once', async () => {
  const tiff = tiffOf([blank(600, 800)])
  await expect(read('a.tif', tiff.subarray(0, 40))).rejects.toThrow('corrupt')
  tiff.writeUInt32BE(8, 8 + 2 + 7 * 12)
  expect(imagePages(tiff).pages).toHaveLength(1)
})

function line(text: string, confidence: number): Line {
  return { text, confidence, words: text.split(' ').map((text) => ({ text, confidence })) }
}

test('doubtful lines are dropped, and a page of them is illegible', () => {
  const found = [[line('The ship left the har-', 95), line('bour at dawn', 90)], [line('sS i', 20)]]
  expect(pageTextOf(found)).toEqual({ paragraphs: ['The ship left the harbour at dawn'] })
  const scrawl = Array(20).fill(line('aul jo ino', 40))
  expect(pageTextOf([scrawl])).toEqual({ paragraphs: [], illegible: true })
})
