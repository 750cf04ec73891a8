import type { Line } from '../box.ts'

/** What a line's characters say of it, in any language. */
export interface Shape {
  /** Its length, in which an ideograph counts for the letters of a short word. */
  size: number
  linkSize: number
  digits: number
  capitals: number
  stops: number
  endsInStop: boolean
  /** Whether it ends in an ellipsis, as a teaser does. */
  trailsOff: boolean
}

const PERIOD = 0x2e
const [PAUSE, ENDING, CLOSER] = [1, 2, 3]
/** What each mark of punctuation does, by its code point. */
const marks = new Uint8Array(2 ** 16)
for (const mark of ',;，、；،؛') marks[mark.charCodeAt(0)] = PAUSE
for (const mark of '.!?。！？؟।') marks[mark.charCodeAt(0)] = ENDING
for (const mark of ' "\'”’»)]') marks[mark.charCodeAt(0)] = CLOSER
const ELLIPSIS = 0x2026

export function shapeOf({ text, start, end, links }: Line, prose: Buffer): Shape {
  let size = 0
  let digits = 0
  let capitals = 0
  let stops = 0
  /** The last character that is no quote, bracket or space, and the one before it. */
  let last = 0
  let before = 0
  for (let at = start; at < end; at++, size++) {
    let code = prose[at] as number
    if (code >= 0x61 && code <= 0x7a) {
      last = code
      continue
    }
    if (code >= 0xc0) {
      const more = code >= 0xe0 ? 2 : 1
      code &= 0x3f >> more
      for (const stop = at + more; at < stop; )
        code = (code << 6) | ((prose[++at] as number) & 0x3f)
      if (code >= 0x3040 && code < 0xd7b0) size += 2
    }
    if (marks[code] === CLOSER) continue
    if (code >= 0x41 && code <= 0x5a) capitals++
    else if (code >= 0x30 && code <= 0x39) digits++
    else if (marks[code]) stops++
    before = last
    last = code
  }
  let linkLength = 0
  for (const link of links ?? []) linkLength += link.end - link.start
  return {
    size,
    linkSize: (size * linkLength) / text.length,
    digits,
    capitals,
    stops,
    endsInStop: marks[last] === ENDING,
    trailsOff: last === ELLIPSIS || (last === PERIOD && before === PERIOD),
  }
}

export const NO_SHAPE: Shape = {
  size: 0,
  linkSize: 0,
  digits: 0,
  capitals: 0,
  stops: 0,
  endsInStop: false,
  trailsOff: false,
}
