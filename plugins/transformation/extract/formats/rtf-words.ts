// Tables from the Rich Text Format specification, version 1.9.1.

/** What a `{` saves and a `}` restores. */
export interface Group {
  /** Where text goes: `body`, `none`, a table of fonts or styles, or a property such as `title`. */
  destination: string
  /** Inside an `\upr`, where its Unicode form goes. */
  unicodeDestination?: string
  font?: number
  /** How many characters follow each `\u` for readers that lack Unicode. */
  substitutes: number
  hidden?: boolean
  inTable?: boolean
  isRaised?: boolean
  listLevel?: number
  style?: number
  outlineLevel?: number
}

/** What each control word changes in its group. */
export const formats = new Map<string, (parameter: number) => Partial<Group>>([
  ['uc', (count) => ({ substitutes: Math.max(0, count) })],
  ['f', (font) => ({ font })],
  ['v', (on) => ({ hidden: on !== 0 })],
  ['deleted', (on) => ({ hidden: on !== 0 })],
  ['super', (on) => ({ isRaised: on !== 0 })],
  ['sub', () => ({ isRaised: false })],
  ['nosupersub', () => ({ isRaised: false })],
  ['plain', () => ({ font: undefined, hidden: false, isRaised: false })],
  ['s', (style) => ({ style })],
  ['outlinelevel', (outlineLevel) => ({ outlineLevel })],
  ['ilvl', (listLevel) => ({ listLevel })],
  ['intbl', () => ({ inTable: true })],
  ['pard', () => ({ inTable: false, style: undefined, outlineLevel: undefined, listLevel: 0 })],
])

export const paragraphEnds = new Set(['par', 'sect', 'page', '\r', '\n'])

const withoutText = [
  'colortbl',
  'filetbl',
  'listtable',
  'revtbl',
  'pict',
  'nonshppict',
  'shprslt',
  'sn',
  'nonesttables',
  'xe',
  'tc',
  'pntxta',
  'pntxtb',
  'ftnsep',
  'ftnsepc',
  'annotation',
  'mmathPict',
]

/** Where the text of a group goes, by the control word that opens it. */
export const destinations = new Map<string, string>([
  ...withoutText.map((word) => [word, 'none'] as const),
  ['fonttbl', 'fonts'],
  ['stylesheet', 'styles'],
  ['info', 'info'],
  ['title', 'title'],
  ['author', 'author'],
  ['subject', 'subject'],
  ['fldinst', 'field'],
  ['objdata', 'object'],
  ['shpinst', 'shape'],
  ['shptxt', 'body'],
  ['footnote', 'body'],
  ['listtext', 'label'],
  ['pntext', 'label'],
  ['moMathPara', 'body'],
  ['moMath', 'math'],
])

/** Control words and symbols that stand for a character. */
export const characters = new Map(
  Object.entries({
    line: '\n',
    column: '\n',
    tab: '\t',
    nestcell: ' ',
    emspace: ' ',
    enspace: ' ',
    qmspace: ' ',
    zwnj: '\u200c',
    zwj: '\u200d',
    emdash: '—',
    endash: '–',
    bullet: '•',
    lquote: '‘',
    rquote: '’',
    ldblquote: '“',
    rdblquote: '”',
    '~': '\u00a0',
    _: '-',
  }),
)

/** The encoding of each `\fcharset` that does not mean the document's own. */
export const charsetLabels = new Map([
  [0, 'windows-1252'],
  [77, 'macintosh'],
  [128, 'shift_jis'],
  [129, 'euc-kr'],
  [134, 'gbk'],
  [136, 'big5'],
  [161, 'windows-1253'],
  [162, 'windows-1254'],
  [163, 'windows-1258'],
  [177, 'windows-1255'],
  [178, 'windows-1256'],
  [186, 'windows-1257'],
  [204, 'windows-1251'],
  [222, 'windows-874'],
  [238, 'windows-1250'],
])
