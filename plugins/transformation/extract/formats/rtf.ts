import { Prose } from '../prose.ts'
import { type Content, corrupt, type Source } from '../reader.ts'
import { RtfReader } from './rtf-reader.ts'

/** How a whole file ends: with its last paragraph, its last run and its root group. */
const usualEnd = /\\par\s*\}\}[\s\0]*$/

export function read({ bytes, options }: Source): Content {
  const rtf = bytes.toString('latin1')
  const reader = new RtfReader(new Prose(options.maxSize))
  const token = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([\da-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)/gs
  let hasBinary = false
  for (let match = token.exec(rtf); match; match = token.exec(rtf)) {
    const [, word, parameter, hex, symbol, brace, text] = match
    if (word === 'bin') {
      hasBinary = true
      token.lastIndex += Math.max(0, Number(parameter ?? 0))
    } else if (word || symbol) reader.control(word ?? symbol ?? '', Number(parameter ?? 1))
    else if (hex) reader.bytes(String.fromCharCode(Number.parseInt(hex, 16)))
    else if (text) reader.bytes(text)
    else if (brace === '{') reader.open()
    else if (reader.close() === 0) return reader.finish()
  }
  // Binary data whose length is overstated swallows closing braces, though the file is whole.
  if (hasBinary && usualEnd.test(rtf.slice(-100))) {
    const warning = 'the braces around binary data in the RTF do not match, so text may be missing'
    return { ...reader.finish(), warning }
  }
  throw corrupt('the RTF ends before its last closing brace')
}
