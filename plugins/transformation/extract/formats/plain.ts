import { decodeText, unifyLineEnds } from 'trawld/sdk/content'
import type { Content, Source } from '../reader.ts'

/** A text file's characters, with `\n` ending each line. */
export function textOf({ bytes, charset, options }: Source): string {
  return unifyLineEnds(decodeText(bytes, charset, options.charset))
}

export function read(source: Source): Content {
  return { text: textOf(source) }
}
