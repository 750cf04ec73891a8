// Formats are named as in ECMA-376 part 1, 17.18.59. Readers of other standards translate theirs.

type Spelling = (number: number) => string | undefined

/** Lists do not count this high, and in letters such a number would be very long. */
const MAX_SPELLED = 3999

const romanDigits = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
})

function roman(number: number): string {
  let rest = number
  let spelled = ''
  for (const [digit, value] of romanDigits) {
    spelled += digit.repeat(Math.floor(rest / value))
    rest %= value
  }
  return spelled
}

/** After z come aa, bb and cc. */
const alphabet = (letters: string) => (number: number) =>
  letters.charAt((number - 1) % letters.length).repeat(Math.ceil(number / letters.length))

const latin = 'abcdefghijklmnopqrstuvwxyz'

/** After z come aa, ab and ac. */
function sequence(number: number): string {
  return number > 0 ? sequence(Math.floor((number - 1) / 26)) + latin[(number - 1) % 26] : ''
}

const digits = (set: string) => (number: number) =>
  String(number).replace(/\d/g, (digit) => set.charAt(Number(digit)))

/** Unicode has such symbols for 1 to 20. */
const enclosed = (first: number) => (number: number) =>
  number <= 20 ? String.fromCharCode(first + number - 1) : undefined

const hanDigits = digits('〇一二三四五六七八九')

function hanCounting(number: number): string {
  if (number < 10 || number > 99) return hanDigits(number)
  const tens = number < 20 ? '' : hanDigits(Math.floor(number / 10))
  return `${tens}十${number % 10 ? hanDigits(number % 10) : ''}`
}

function ordinal(number: number): string {
  const isTeen = Math.floor(number / 10) % 10 === 1
  return number + ((isTeen ? undefined : ['th', 'st', 'nd', 'rd'][number % 10]) ?? 'th')
}

const units = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen`.split(/\s+/)
const decades = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ')
const irregularOrdinals = new Map(
  Object.entries({
    one: 'first',
    two: 'second',
    three: 'third',
    five: 'fifth',
    eight: 'eighth',
    nine: 'ninth',
    twelve: 'twelfth',
  }),
)

function cardinalWords(number: number): string | undefined {
  if (number < 20 || number > 99) return units[number]
  const decade = decades[Math.floor(number / 10) - 2]
  return number % 10 ? `${decade}-${units[number % 10]}` : decade
}

function ordinalWords(number: number): string | undefined {
  const ordinalOf = (word: string) => irregularOrdinals.get(word) ?? `${word.replace(/y$/, 'ie')}th`
  return cardinalWords(number)?.replace(/\w+$/, ordinalOf)
}

const capitalized = (words?: string) => words?.replace(/^./, (first) => first.toUpperCase())
const russian = 'абвгдежзиклмнопрстуфхцчшщыэюя'

const spellings = new Map<string, Spelling>(
  Object.entries({
    upperRoman: roman,
    lowerRoman: (number: number) => roman(number).toLowerCase(),
    lowerLetter: alphabet(latin),
    upperLetter: alphabet(latin.toUpperCase()),
    lowerSequence: sequence,
    upperSequence: (number: number) => sequence(number).toUpperCase(),
    russianLower: alphabet(russian),
    russianUpper: alphabet(russian.toUpperCase()),
    ordinal,
    cardinalText: (number: number) => capitalized(cardinalWords(number)),
    ordinalText: (number: number) => capitalized(ordinalWords(number)),
    decimalEnclosedCircle: enclosed(0x2460),
    decimalEnclosedCircleChinese: enclosed(0x2460),
    decimalEnclosedParen: enclosed(0x2474),
    decimalEnclosedFullstop: enclosed(0x2488),
    decimalFullWidth: digits('０１２３４５６７８９'),
    thaiNumbers: digits('๐๑๒๓๔๕๖๗๘๙'),
    hindiNumbers: digits('०१२३४५६७८९'),
    ideographDigital: hanDigits,
    chineseCounting: hanCounting,
    chineseCountingThousand: hanCounting,
    japaneseCounting: hanCounting,
    taiwaneseCounting: hanCounting,
    taiwaneseCountingThousand: hanCounting,
    ideographTraditional: (number: number) => '甲乙丙丁戊己庚辛壬癸'[number - 1],
    aiueoFullWidth: (number: number) => 'アイウエオカキクケコサシスセソタチツテト'[number - 1],
    ganada: (number: number) => '가나다라마바사아자차카타파하'[number - 1],
  }),
)

/** A list's number in a format. One that is not known here is written in digits. */
export function spellNumeral(number: number, format = 'decimal'): string {
  if (format === 'none' || format === 'bullet') return ''
  if (format === 'decimalZero') return String(number).padStart(2, '0')
  // Word gives other widths by example: `001, 002, 003, ...`.
  const [padded] = /^0{1,8}1\b/.exec(format) ?? []
  if (padded) return String(number).padStart(padded.length, '0')
  const canSpell = Number.isInteger(number) && number >= 1 && number <= MAX_SPELLED
  return (canSpell && spellings.get(format)?.(number)) || String(number)
}
