// ECMA-376 part 1, 17.9.
import type { Archive } from '../archive.ts'
import { type Attributes, integerOr, prefixed } from '../xml-parser.ts'
import { valueIn } from './ooxml-body.ts'
import {
  type Definition,
  type Level,
  type List,
  levelIndex,
  MAX_PATTERN_LENGTH,
  Numbering,
} from './word-numbering.ts'

/** Reads each `abstractNum` as a definition, and each `num` as a list. */
export async function readNumbering(archive: Archive, entry: string): Promise<Numbering> {
  const numbering = new Numbering()
  const definitions = new Map<string | undefined, Definition>()
  const definitionIds = new Map<List, string | undefined>()
  /** A definition may name a list style, whose definition stands in for it. */
  const links = new Map<Definition | undefined, string | undefined>()
  const byListStyle = new Map<string | undefined, Definition>()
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
        definitions.set(prefixed(attributes, 'abstractNumId'), definition)
      } else if (name === 'num') {
        list = { levels: [], restarts: [] }
        numbering.lists.set(prefixed(attributes, 'numId'), list)
      } else if (name === 'lvl') {
        level = { start: 0 }
        const owner = parent === 'lvlOverride' ? list : definition
        owner.levels[at] = level
      } else if (name === 'abstractNumId') definitionIds.set(list, value)
      else if (name === 'startOverride') list.restarts[at] = integerOr(value, 0)
      else if (name === 'numStyleLink') links.set(definition, value)
      else if (name === 'styleLink') byListStyle.set(value, definition)
      else setLevel(level, name, attributes)
    },
  })
  for (const [user, id] of definitionIds) {
    const own = definitions.get(id)
    const link = links.get(own)
    user.definition = (link && byListStyle.get(link)) || own
  }
  return numbering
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
