// OpenDocument 1.3 part 3, 5.3.
import { type Attributes, integerOr, prefixed } from '../xml-parser.ts'
import { spellNumeral } from './numerals.ts'
import { type Level, MAX_LEVELS, type Styles } from './opendocument-styles.ts'

type Counters = (number | undefined)[]

interface List {
  style?: string
  /** Shared with the lists inside it, and with those that continue it. */
  counters: Counters
  /** The open entry, until its first paragraph takes the label. */
  entry?: { start?: number }
}

/** Counts an entry, and gives its label, which is empty for a bullet. */
function count(levels: Level[], counters: Counters, depth: number, start?: number): string {
  const last = counters[depth]
  for (let at = 0; at <= depth; at++) counters[at] ??= levels[at]?.start ?? 1
  if (start !== undefined || last !== undefined) counters[depth] = start ?? (last ?? 0) + 1
  counters.length = depth + 1

  const level = levels[depth]
  if (!level || level.format === 'bullet') return ''
  const numerals = counters.map((number = 1, at) => spellNumeral(number, levels[at]?.format))
  const shown = numerals.slice(-Math.max(level.shown, 1)).filter(Boolean)
  return level.prefix + (level.format === 'none' ? '' : shown.join('.')) + level.suffix
}

/** Numbers the lists and headings of one flow of text. */
export class Lists {
  readonly #styles: Styles
  readonly #open: List[] = []
  readonly #byId = new Map<string | undefined, Counters>()
  readonly #lastOfStyle = new Map<string | undefined, Counters>()
  readonly #headings: Counters = []

  constructor(styles: Styles) {
    this.#styles = styles
  }

  open(name: string, attributes: Attributes): void {
    const outer = this.#open.at(-1)
    if (name === 'list') this.#openList(attributes, outer)
    else if (outer && name === 'list-item') {
      outer.entry = { start: integerOr(prefixed(attributes, 'start-value'), undefined) }
    }
  }

  close(name: string): void {
    if (name === 'list') this.#open.pop()
  }

  /** Counts a paragraph, or with a level a heading, and gives its depth and label if it has them. */
  next(attributes: Attributes, level?: number): { depth: number; label: string } | undefined {
    const list = this.#open.at(-1)
    if (!list && !level) return undefined
    const ownStyle = this.#styles.get(prefixed(attributes, 'style-name'), 'list')
    if (list) {
      const { entry, style = ownStyle, counters } = list
      list.entry = undefined
      const depth = Math.min(this.#open.length, MAX_LEVELS) - 1
      const levels = this.#styles.lists.get(style) ?? (level ? this.#styles.outline : [])
      return entry && { depth, label: count(levels, counters, depth, entry.start) }
    }
    if (!level || ownStyle === '' || prefixed(attributes, 'is-list-header') === 'true')
      return undefined
    const depth = Math.max(1, Math.min(level, MAX_LEVELS)) - 1
    if (prefixed(attributes, 'restart-numbering') === 'true') this.#headings[depth] = undefined
    const start = integerOr(prefixed(attributes, 'start-value'), undefined)
    return { depth, label: count(this.#styles.outline, this.#headings, depth, start) }
  }

  #openList(attributes: Attributes, outer: List | undefined): void {
    const style = prefixed(attributes, 'style-name') ?? outer?.style
    const continues = prefixed(attributes, 'continue-numbering') === 'true'
    if (outer) {
      // An entry that holds only a list has no label, and goes on with the entry before it.
      if (!outer.entry && !continues) outer.counters.splice(this.#open.length)
      outer.entry = undefined
      this.#open.push({ style, counters: outer.counters })
      return
    }
    const named = prefixed(attributes, 'continue-list')
    const earlier = named ? this.#byId.get(named) : continues && this.#lastOfStyle.get(style)
    const counters = earlier || []
    this.#byId.set(attributes['xml:id'], counters)
    this.#lastOfStyle.set(style, counters)
    this.#open.push({ style, counters })
  }
}
