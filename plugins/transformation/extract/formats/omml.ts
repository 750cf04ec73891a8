// Office Math, ECMA-376 part 1, 22.1.
import { collapseSpaces } from 'trawld/sdk/content'
import { prefixed } from '../xml-parser.ts'
import { childAt, childrenOf, textIn, type XmlElement } from '../xml-tree.ts'

/** The parts of one construct, such as a fraction. */
interface Parts {
  /** The TeX of the child with this name. */
  one(name: string): string
  all(name: string): string[]
  property(name: string): string | undefined
}

const commands = new Map(
  Object.entries({
    '∑': 'sum',
    '∏': 'prod',
    '∐': 'coprod',
    '∫': 'int',
    '∬': 'iint',
    '∭': 'iiint',
    '∮': 'oint',
    '⋃': 'bigcup',
    '⋂': 'bigcap',
    '⋁': 'bigvee',
    '⋀': 'bigwedge',
    '\u0300': 'grave',
    '\u0301': 'acute',
    '\u0302': 'hat',
    '\u0303': 'tilde',
    '\u0304': 'bar',
    '\u0305': 'bar',
    '\u0306': 'breve',
    '\u0307': 'dot',
    '\u0308': 'ddot',
    '\u030c': 'check',
    '\u20d7': 'vec',
    '⏞': 'overbrace',
    '⏟': 'underbrace',
  }),
)
const functions =
  /^(?:(?:arc)?(?:sin|cos|tan)|(?:sin|cos|tan|cot)h|cot|sec|csc|log|ln|exp|lim|max|min|det)(?![a-z])/

const invisibleOperators = /[\u2061-\u2064]/g

const escaped = (text: string) => text.replace(/[{}%#$_]/g, '\\$&')
/** A power of a fraction must not look like one of its denominator. */
const base = (tex: string) => (tex.startsWith('\\frac') ? `{${tex}}` : tex)
const below = (tex: string) => tex && `_{${tex}}`
const above = (tex: string) => tex && `^{${tex}}`
const environment = (name: string, rows: string[]) =>
  `\\begin{${name}} ${rows.join(' \\\\ ')} \\end{${name}}`

function marked(mark: string, tex: string): string {
  const command = commands.get(mark)
  return command ? `\\${command}{${tex}}` : `\\overset{${mark}}{${tex}}`
}

const templates = new Map<string, (parts: Parts) => string>(
  Object.entries({
    f({ one, property }: Parts) {
      const [top, bottom] = [one('num'), one('den')]
      return property('type') === 'noBar'
        ? `{${top} \\atop ${bottom}}`
        : `\\frac{${top}}{${bottom}}`
    },
    rad({ one }: Parts) {
      const degree = one('deg')
      return `\\sqrt${degree && `[${degree}]`}{${one('e')}}`
    },
    nary({ one, property }: Parts) {
      const sign = property('chr') ?? '∫'
      const operator = commands.has(sign) ? `\\${commands.get(sign)}` : sign
      return `${operator}${below(one('sub'))}${above(one('sup'))} ${one('e')}`
    },
    d({ all, property }: Parts) {
      const inside = all('e').join(property('sepChr') ?? '|')
      return escaped(property('begChr') ?? '(') + inside + escaped(property('endChr') ?? ')')
    },
    func: ({ one }: Parts) => `${one('fName').replace(functions, '\\$&')} ${one('e')}`,
    sSub: ({ one }: Parts) => one('e') + below(one('sub')),
    sSup: ({ one }: Parts) => base(one('e')) + above(one('sup')),
    sSubSup: ({ one }: Parts) => one('e') + below(one('sub')) + above(one('sup')),
    sPre: ({ one }: Parts) => `{}${below(one('sub'))}${above(one('sup'))}${one('e')}`,
    limLow: ({ one }: Parts) => one('e') + below(one('lim')),
    limUpp: ({ one }: Parts) => one('e') + above(one('lim')),
    acc: ({ one, property }: Parts) => marked(property('chr') ?? '\u0302', one('e')),
    groupChr: ({ one, property }: Parts) => marked(property('chr') ?? '⏟', one('e')),
    bar: ({ one, property }: Parts) =>
      `\\${property('pos') === 'top' ? 'over' : 'under'}line{${one('e')}}`,
    m: ({ all }: Parts) => environment('matrix', all('mr')),
    mr: ({ all }: Parts) => all('e').join(' & '),
    eqArr: ({ all }: Parts) => environment('aligned', all('e')),
  }),
)

function texOf(element: XmlElement): string {
  const { name } = element
  if (name === 't') return escaped(textIn(element))
  if (name === 'del') return ''
  const template = templates.get(name)
  if (!template) return childrenOf(element).map(texOf).join('')
  const all = (part: string) => childrenOf(element, part).map(texOf)
  return template({
    all,
    one: (part) => all(part).join(''),
    property(key) {
      const found = childAt(element, `${name}Pr`, key)
      return found && (prefixed(found.attributes, 'val') ?? '')
    },
  })
}

/** An `oMath` element, as TeX between dollar signs. */
export function equationOf(element: XmlElement): string {
  // PowerPoint writes variables as mathematical italics, which no one would search for.
  const plain = texOf(element).replace(/[\u{1d400}-\u{1d7ff}ℎ]/gu, (letter) =>
    letter.normalize('NFKC'),
  )
  const tex = collapseSpaces(plain.replace(invisibleOperators, ' '))
  return tex && `$${tex}$`
}
