// ECMA-376 part 1, 17.9.
import type { Archive } from '../archive.ts'
import { type Attributes, prefixed } from '../xml-parser.ts'
import type { Style } from './docx-styles.ts'
import { integerOr, spellNumeral } from './numerals.ts'
import { valueIn } from './ooxml-body.ts'
import { withSymbols } from './symbol-font.ts'

interface Level {
  start: number
  format?: string
  /** Such as `%1.%2`, where `%1` is the number at the first level. */
  pattern?: string
  /** It restarts after an entry at this level, counted from 1, or an outer one. 0 means never. */
  restartAfter?: number
  /** Writes every number of its pattern in digits. */
  isLegal?: boolean
  style?: string
}

/** An `abstractNum`. All the lists that share one also share its counters. */
interface Definition {
  levels: Level[]
  counters: (number | undefined)[]
  /** The list style whose definition stands in for this one. */
  link?: string
}

/** A `num`. */
interface List {
  definition?: string
  levels: Level[]
  /** Where a level starts again, when this list first uses it. */
  restarts: (number | undefined)[]
}

const LEVELS = 9
const MAX_PATTERN_LENGTH = 200

const levelIndex = (level: number) => Math.max(0, Math.min(level, LEVELS - 1))

/** The lists of a document, and how far each has counted. */
export class Numbering {
  readonly #definitions = new Map<string | undefined, Definition>()
  readonly #byListStyle = new Map<string | undefined, Definition>()
  readonly #lists = new Map<string | undefined, List>()

  async read(archive: Archive, entry: string): Promise<void> {
    let definition: Definition = { levels: [], counters: [] }
    let list: List = { levels: [], restarts: [] }
    let level: Level = { start: 0 }
    let at = 0
    await archive.visit(entry, {
      ignore: new Set(['Fallback', 'pPr', 'rPr', 'numPicBullet']),
      open: (name, attributes, parent) => {
        const value = valueIn(attributes)
        if (name === 'lvl' || name === 'lvlOverride') {
          at = levelIndex(integerOr(prefixed(attributes, 'ilvl'), 0))
        }
        if (name === 'abstractNum') {
          definition = { levels: [], counters: [] }
          this.#definitions.set(prefixed(attributes, 'abstractNumId'), definition)
        } else if (name === 'num') {
          list = { levels: [], restarts: [] }
          this.#lists.set(prefixed(attributes, 'numId'), list)
        } else if (name === 'lvl') {
          level = { start: 0 }
          const owner = parent === 'lvlOverride' ? list : definition
          owner.levels[at] = level
        } else if (name === 'abstractNumId') list.definition = value
        else if (name === 'startOverride') list.restarts[at] = integerOr(value, 0)
        else if (name === 'numStyleLink') definition.link = value
        else if (name === 'styleLink') this.#byListStyle.set(value, definition)
        else setLevel(level, name, attributes)
      },
    })
  }

  /** Counts a paragraph, and gives its depth and its label, which is empty for a bullet. */
  next({ list: id, listLevel, listedBy }: Style): { depth: number; label: string } | undefined {
    if (id === undefined || id === '0') return undefined
    const list = this.#lists.get(id)
    const own = list && this.#definitions.get(list.definition)
    if (!list || !own) return { depth: listLevel ?? 0, label: '' }
    const { levels, counters } = (own.link && this.#byListStyle.get(own.link)) || own
    const levelAt = (at: number) => list.levels[at] ?? levels[at]
    const tied = levels.findIndex((level) => level?.style && level.style === listedBy)
    const depth = levelIndex(listLevel ?? tied)

    for (let at = 0; at <= depth; at++) {
      const last = counters[at]
      // A level that was skipped counts as begun: 1.1 with no 1 before it is followed by 2.
      if (last !== undefined && at < depth) continue
      const following = last === undefined ? (levelAt(at)?.start ?? 1) : last + 1
      counters[at] = list.restarts[at] ?? following
      list.restarts[at] = undefined
    }
    for (let at = depth + 1; at < LEVELS; at++) {
      if (depth < (levelAt(at)?.restartAfter ?? at)) counters[at] = undefined
    }

    const { format, pattern = '', isLegal } = levelAt(depth) ?? { format: 'bullet' }
    if (format === 'bullet') return { depth, label: '' }
    const label = pattern.replace(/%([1-9])/g, (_, digit) => {
      const shown = levelAt(digit - 1)
      const inDigits = isLegal && shown?.format !== 'decimalZero'
      return spellNumeral(
        counters[digit - 1] ?? shown?.start ?? 1,
        inDigits ? 'decimal' : shown?.format,
      )
    })
    return label.trim() ? { depth, label: withSymbols(label, undefined) } : undefined
  }
}

function setLevel(level: Level, name: string, attributes: Attributes): void {
  const value = valueIn(attributes)
  if (name === 'start') level.start = integerOr(value, 0)
  else if (name === 'numFmt') level.format = prefixed(attributes, 'format') ?? value
  else if (name === 'lvlText') level.pattern = value?.slice(0, MAX_PATTERN_LENGTH)
  else if (name === 'lvlRestart') level.restartAfter = integerOr(value, undefined)
  else if (name === 'isLgl') level.isLegal = !/^(?:0|false|off)$/.test(value ?? '')
  else if (name === 'pStyle') level.style = value
}
