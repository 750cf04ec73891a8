/** Adobe's Symbol encoding, as runs of characters by the code of the first. */
const runs: [first: number, characters: string][] = [
  [0x20, ' !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_'],
  [0x61, 'αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼'],
  [0xa0, '€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…'],
  [0xc0, 'ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑'],
  [0xf1, '〉∫'],
]

/** The Wingdings that carry meaning: check boxes, ticks and arrows. */
const wingdings = new Map([
  [0x6f, '☐'],
  [0xa8, '☐'],
  [0xe0, '→'],
  [0xfb, '✗'],
  [0xfc, '✓'],
  [0xfd, '☒'],
  [0xfe, '☑'],
])

/** What a code shows in a font of symbols, or nothing for a mere ornament. */
export function symbolOf(code: number, font = 'Symbol'): string {
  const byte = code & 0xff
  if (/^wingdings$/i.test(font)) return wingdings.get(byte) ?? ''
  if (!/^symbol/i.test(font)) return ''
  const [first = 0, characters = ''] = runs.findLast(([start]) => start <= byte) ?? []
  return characters.charAt(byte - first)
}

/** Office keeps the characters of such fonts in a private range, where they mean nothing. */
export function withSymbols(text: string, font: string | undefined): string {
  return text.replace(/[\uf020-\uf0ff]/g, (character) => symbolOf(character.charCodeAt(0), font))
}
