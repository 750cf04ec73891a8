import { type Attributes, integerOr, prefixed } from '../xml-parser.ts'
import { builtInStyle } from './word-styles.ts'

/** How one level of a list, or of headings, is numbered. */
export interface Level {
  /** As `spellNumeral` names it. */
  format: string
  start: number
  prefix: string
  suffix: string
  /** How many levels its label shows, this one included. */
  shown: number
}

interface Style {
  parent?: string
  /** The name of its list style. An empty one turns numbering off. */
  list?: string
  isRaised?: boolean
  isCode?: boolean
  isTitle?: boolean
}

export const MAX_LEVELS = 10
const MAX_ANCESTORS = 32
const MAX_AFFIX_LENGTH = 100

/** By the first character of `style:num-format`. */
const formats = new Map(
  Object.entries({
    '': 'none',
    '0': 'decimalZero',
    a: 'lowerSequence',
    A: 'upperSequence',
    i: 'lowerRoman',
    I: 'upperRoman',
    а: 'russianLower',
    А: 'russianUpper',
    '①': 'decimalEnclosedCircle',
    一: 'chineseCounting',
  }),
)

/** The styles of text and of lists, which both `styles.xml` and `content.xml` define. */
export class Styles {
  readonly lists = new Map<string | undefined, Level[]>()
  readonly outline: Level[] = []
  readonly #styles = new Map<string | undefined, Style>()
  #style: Style = {}
  #levels: Level[] = []

  /** Takes note of an element, if it is part of a style. */
  open(name: string, attributes: Attributes, parent: string): void {
    const get = (key: string) => prefixed(attributes, key)
    if (name === 'style') {
      this.#style = {
        parent: get('parent-style-name'),
        list: get('list-style-name'),
        isTitle: get('name') === 'Title' || undefined,
        isCode: builtInStyle(get('name')?.replaceAll('_20_', ' ') ?? '').isCode,
      }
      this.#styles.set(get('name'), this.#style)
    } else if (name === 'text-properties' && parent === 'style') {
      const position = get('text-position')
      if (position)
        this.#style.isRaised = /^super/.test(position) || Number.parseFloat(position) > 0
    } else if (name === 'outline-style') this.#levels = this.outline
    else if (name === 'list-style') {
      this.#levels = []
      this.lists.set(get('name'), this.#levels)
    } else if (name.includes('-level-style')) {
      const level = integerOr(get('level'), 1)
      if (level >= 1 && level <= MAX_LEVELS) this.#levels[level - 1] = levelOf(name, get)
    }
  }

  /** A property of a style, or of its nearest ancestor that has it. */
  get<Key extends keyof Style>(name: string | undefined, key: Key): Style[Key] {
    let style = name ? this.#styles.get(name) : undefined
    for (let depth = 0; style && depth < MAX_ANCESTORS; depth++) {
      if (style[key] !== undefined || !style.parent) return style[key]
      style = this.#styles.get(style.parent)
    }
    return undefined
  }
}

function levelOf(name: string, get: (key: string) => string | undefined): Level {
  let format = formats.get(get('num-format')?.charAt(0) ?? '') ?? 'decimal'
  if (get('num-letter-sync') === 'true') format = format.replace('Sequence', 'Letter')
  return {
    format: /-(?:bullet|image)$/.test(name) ? 'bullet' : format,
    start: integerOr(get('start-value'), 1),
    prefix: get('num-prefix')?.slice(0, MAX_AFFIX_LENGTH) ?? '',
    suffix: get('num-suffix')?.slice(0, MAX_AFFIX_LENGTH) ?? '',
    shown: integerOr(get('display-levels'), 1),
  }
}
