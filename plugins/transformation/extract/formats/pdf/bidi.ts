import { runsOf } from './sequences.ts'

const rightToLeftLetter = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc](?<=\p{L})/u

/** Whether a character is in the blocks of Hebrew, Arabic and their neighbours. */
export function isRightToLeft(code: number): boolean {
  if (code < 0x590) return false
  return code <= 0x8ff || (code >= 0xfb1d && code <= 0xfdff) || (code >= 0xfe70 && code <= 0xfefc)
}

export const hasRightToLeft = (text: string) => rightToLeftLetter.test(text)

export function readsRightToLeft(items: { text: string }[]): boolean {
  if (!items.some(({ text }) => hasRightToLeft(text))) return false
  let balance = 0
  for (const { text } of items) {
    // Latin names are common in right-to-left text, and the reverse is rare.
    for (const letter of text.match(/\p{L}/gu) ?? []) balance += hasRightToLeft(letter) ? 2 : -1
  }
  return balance > 0
}

type Direction = 'right' | 'left' | 'number' | 'neutral'

function directionOf(token: string): Direction {
  if (hasRightToLeft(token)) return 'right'
  if (/\p{L}/u.test(token)) return 'left'
  return /\p{N}/u.test(token) ? 'number' : 'neutral'
}

/** Puts a line's words, signs and spaces, given from left to right, in the order they are read. */
export function inLogicalOrder(visual: string[]): string {
  const tokens = withWholeNumbers(visual)
  const isRightBased = readsRightToLeft(tokens.map((text) => ({ text })))
  const opposite = isRightBased ? 'left' : 'right'
  const base = isRightBased ? 'right' : 'left'
  if (isRightBased) tokens.reverse()
  const stretches = runsOf(tokens, (last, token) => ![last, token].map(directionOf).includes(base))
  const ordered = stretches.flatMap((stretch) => {
    const directions = stretch.map(directionOf)
    let start = directions.indexOf(opposite)
    if (start < 0) return stretch
    // A number to the right of a Latin word belongs to it, as in "Windows 11".
    if (isRightBased) start = directions.findIndex((direction) => direction !== 'neutral')
    const end = directions.lastIndexOf(opposite) + 1
    return [
      ...stretch.slice(0, start),
      ...stretch.slice(start, end).reverse(),
      ...stretch.slice(end),
    ]
  })
  // Files often hold the shapes that letters take in a word, which no search would match.
  return withBracketsFacing(ordered.join('')).replace(/[\ufb1d-\ufdff\ufe70-\ufefc]+/g, (shapes) =>
    shapes.normalize('NFKC'),
  )
}

/** Writers differ on whether a mirrored bracket is stored as it looks or as it reads. */
function withBracketsFacing(text: string): string {
  const brackets = text.replace(/[^()]/g, '')
  if (!/^(?:\)\()+$/.test(brackets)) return text
  return text.replace(/[()]/g, (bracket) => (bracket === '(' ? ')' : '('))
}

/** Numbers such as 47.5 and 2024/09/19 run from left to right in any text. */
function withWholeNumbers(tokens: string[]): string[] {
  const isDigit = (at: number) => /^\p{N}+$/u.test(tokens[at] ?? '')
  const isInNumber = (at: number) =>
    isDigit(at) || (/^[.,:/٫٬-]$/.test(tokens[at] ?? '') && isDigit(at - 1) && isDigit(at + 1))
  const runs = runsOf([...tokens.keys()], (last, at) => isInNumber(last) && isInNumber(at))
  return runs.map((run) => run.map((at) => tokens[at]).join(''))
}
