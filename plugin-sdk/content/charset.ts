import { isUtf8 } from 'node:buffer'
import { createRequire } from 'node:module'

const WESTERN = 'windows-1252'
const SAMPLE_SIZE = 16_384
/** How much of the ASCII before a passage is kept with it, to show its language. */
const LEAD_IN = 24
/** On a few words the scores are close and mean little, so the commonest charset wins a near tie. */
const WESTERN_HEAD_START = 0.04

/** Charsets by the detector's names, with the labels that decode them. */
const latin = {
  cp1252: WESTERN,
  cp1250: 'windows-1250',
  cp1254: 'windows-1254',
  cp1257: 'windows-1257',
  'iso8859-2': 'iso-8859-2',
}
const anyScript: Record<string, string> = {
  ...latin,
  cp1251: 'windows-1251',
  cp1253: 'windows-1253',
  cp1255: 'windows-1255',
  cp1256: 'windows-1256',
  cp1258: 'windows-1258',
  cp866: 'ibm866',
  cp874: 'windows-874',
  cp932: 'shift_jis',
  cp949: 'euc-kr',
  big5hkscs: 'big5',
  euc_jis_2004: 'euc-jp',
  gb18030: 'gb18030',
  'iso8859-5': 'iso-8859-5',
  'iso8859-7': 'iso-8859-7',
  'koi8-r': 'koi8-r',
  'koi8-u': 'koi8-u',
}

/** The charset of text that declares none: UTF-8 if it nearly is, else `fallback` or the likeliest. */
export function detectCharset(bytes: Uint8Array, fallback?: string): string {
  if (isUtf8(bytes)) return 'utf-8'
  const sample = sampleOf(bytes)
  if (isDamagedUtf8(sample)) return 'utf-8'
  return fallback ?? likeliestCharset(sample)
}

/** The passages that are not ASCII, which in a page or a log may be a tiny share. */
function sampleOf({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  const text = Buffer.from(buffer, byteOffset, byteLength).toString('latin1')
  let sample = ''
  let end = 0
  for (const { 0: passage, index } of text.matchAll(/[\x80-\xff][^\n<>]*/g)) {
    const start = Math.max(end, index - LEAD_IN)
    end = index + passage.length
    sample += `${text.slice(start, end)}\n`
    if (sample.length > SAMPLE_SIZE) break
  }
  return Buffer.from(sample.slice(0, 2 * SAMPLE_SIZE), 'latin1')
}

/** Other charsets seldom form a UTF-8 sequence by chance. */
function isDamagedUtf8(sample: Buffer): boolean {
  const characters = sample.toString().match(/\P{ASCII}/gu) ?? []
  const invalid = characters.filter((character) => character === '\ufffd').length
  return characters.length - invalid >= 2 * invalid - 1
}

function likeliestCharset(sample: Buffer): string {
  // Its model takes 100 ms to load, and most jobs never need it.
  const { chardet }: typeof import('jschardet') = createRequire(import.meta.url)(
    'trawld/charset-detector',
  )
  // The detector takes a lone "à" for Russian. Words in other scripts have many high bytes together.
  const hasOtherScript = /(?:[\x80-\xff][@-~]?){4}|[\x80-\xff]{3}/.test(sample.toString('latin1'))
  const guesses = chardet.detectAll(sample, {
    includeEncodings: Object.keys(hasOtherScript ? anyScript : latin),
    maxBytes: SAMPLE_SIZE,
    compatNames: false,
    ignoreThreshold: true,
  })
  const [best] = guesses
  const western = guesses.find(({ encoding }) => encoding === 'cp1252')
  if (!best || (western && best.confidence < western.confidence + WESTERN_HEAD_START))
    return WESTERN
  return anyScript[best.encoding ?? ''] ?? WESTERN
}
