// The model's inputs. Any change here needs `npm run train`.

import type { Box, Line } from '../box.ts'
import { textIn } from '../json-ld.ts'
import { type Measures, ratio, type Sums } from './measures.ts'
import type { Shape } from './shape.ts'
import { coreOf, landmarks, type Place, placesOf, titleLine } from './surroundings.ts'
import { leadTerms, lineTerms, scoreOf, type Vocabulary } from './vocabulary.ts'

/** The numbers that describe one line. */
export class Row {
  readonly values = new Float32Array(128)
  length = 0

  add(value: number): void {
    this.values[this.length++] = value
  }

  addFlag(flag: boolean): void {
    this.add(flag ? 1 : 0)
  }
}

/** The lines on one path of tags and classes, added up. */
interface PathTotals {
  count: number
  size: number
  linkSize: number
  prose: number
}

const LEVELS = 3

/** Describes each line of a page by its own text, its boxes, its neighbours and the whole page. */
export class Features {
  readonly title: number
  readonly places: Place[]
  /** For each line, the nearest heading at or above it. */
  private readonly headingOf: Int32Array
  private readonly cores: Place[]
  private readonly words: Sums
  private readonly names: Sums
  private readonly isRepeat: Sums
  /** Marks the lines with which the page also describes itself in its metadata. */
  private readonly echoes: Sums
  private readonly copies: Map<string, number>
  private readonly paths = new Map<number, PathTotals>()
  private readonly pageValues: number[]

  constructor(
    readonly measures: Measures,
    private readonly vocabulary: Vocabulary,
  ) {
    const { page, candidates, size, prose, count } = measures
    this.title = titleLine(measures)
    this.places = placesOf(measures, this.title, vocabulary.names)
    this.cores = [0.51, 0.8].map((share) => coreOf(this.places, measures, share))
    const isEnglish = /^en/i.test(page.metadata.values.language ?? 'en')
    this.words = measures.sum((_, line) =>
      isEnglish ? scoreOf(lineTerms(line, page), vocabulary.words) : 0,
    )
    const scored = measures.sum((_shape, _line, at) => Number(this.words.at(at) !== 0))
    this.names = measures.sum(({ size }, _, at) => size * this.placeOf(at).nameSum)

    const descriptions = [page.metadata.values, ...page.things].map((it) => textIn(it.description))
    const described = descriptions.join(' ').slice(0, 2000)
    this.echoes = measures.sum((_, { text }) =>
      Number(text.length > 30 && described.includes(text.slice(0, 30))),
    )
    this.copies = new Map()
    this.isRepeat = measures.sum((_, { text }) => {
      const earlier = this.copies.get(text) ?? 0
      this.copies.set(text, earlier + 1)
      return Math.min(earlier, 1)
    })
    this.headingOf = new Int32Array(page.lines.length)
    let heading = -1
    for (const at of candidates) {
      if (measures.headings.at(at)) heading = at
      this.headingOf[at] = heading
      this.addToPath(at)
    }

    const types = `${page.metadata.values.type} ${page.things.map((thing) => textIn(thing['@type']))}`
    const inMain = measures.sum(({ size }, { box }) => (box.zone === 'main' ? size : 0))
    this.pageValues = [
      size.total,
      ratio(scored.total, count.total),
      ratio(prose.total, size.total),
      ratio(inMain.total, size.total),
      ratio(this.names.total, size.total),
      ratio(
        [...this.paths.values()].reduce((most, it) => Math.max(most, it.prose), 0),
        prose.total,
      ),
      Number(/article|blogpost/i.test(types)),
      Number(/product/i.test(types)),
    ]
  }

  placeOf(at: number): Place {
    return this.places[(this.measures.page.lines[at] as Line).box.index] as Place
  }

  private addToPath(at: number): void {
    const { size, linkSize, prose } = this.measures
    const { path } = this.placeOf(at)
    const totals = this.paths.get(path) ?? { count: 0, size: 0, linkSize: 0, prose: 0 }
    if (totals.count++ === 0) this.paths.set(path, totals)
    totals.size += size.at(at)
    totals.linkSize += linkSize.at(at)
    totals.prose += prose.at(at)
  }

  /** Fills a row for the candidate at this position. */
  describe(position: number, row: Row): void {
    const { candidates } = this.measures
    const at = candidates[position] as number
    row.length = 0
    for (const value of this.pageValues) row.add(value)
    this.addOwn(at, row)
    this.addPosition(at, row)
    this.addBoxes(at, row)
    this.addNeighbour(candidates[position - 1], at, row)
    this.addNeighbour(candidates[position + 1], at, row)
    this.addRange(at - 6, at, row)
    this.addRange(at + 1, at + 7, row)
  }

  private addOwn(at: number, row: Row): void {
    const { page, shapes, prose } = this.measures
    const line = page.lines[at] as Line
    const shape = shapes[at] as Shape
    const { box } = line
    const place = this.placeOf(at)
    row.add(shape.size)
    row.add(shape.linkSize / shape.size)
    row.add(shape.digits / shape.size)
    row.add(shape.capitals / shape.size)
    row.add(shape.stops / shape.size)
    row.addFlag(shape.endsInStop)
    row.addFlag(shape.trailsOff)
    row.addFlag(line.links?.[0]?.href?.startsWith('#') ?? false)
    row.add(line.images)
    row.add(line.controls)
    row.addFlag(line.isBold)
    row.addFlag(line.type !== 'text')
    row.add(box.headingLevel)
    row.addFlag(box.kind.name === 'p')
    row.addFlag(box.item !== undefined)
    row.addFlag(box.zone === 'main')
    for (let bit = 0; bit < landmarks.length; bit++) row.add((place.landmarks >> bit) & 1)
    row.add(this.copies.get(line.text) as number)
    row.add(this.isRepeat.at(at))
    row.add(this.words.at(at))
    row.add(scoreOf(leadTerms(line, page), this.vocabulary.names))
    row.add(place.name)
    row.add(place.nameSum)
    row.add(place.nameSum - ratio(this.names.total, this.measures.size.total))
    row.add(place.nameMin)
    row.add(place.nameMax)
    row.add(place.clutterShare)
    row.add(this.echoes.at(at))
    const onPath = this.paths.get(place.path) as PathTotals
    row.add(ratio(onPath.prose, prose.total))
    row.add(onPath.count)
    row.add(ratio(onPath.linkSize, onPath.size))
  }

  private addPosition(at: number, row: Row): void {
    const { measures, title } = this
    const { size, prose, count } = measures
    const place = this.placeOf(at)
    const heading = this.headingOf[at] as number
    row.add(ratio(size.upTo(at), size.total))
    row.add(ratio(prose.upTo(at), prose.total))
    row.add(count.between(title, at))
    row.add(prose.between(title, at))
    row.add(measures.shareOf(place.withTitle))
    row.add(this.words.at(heading))
    row.add(count.between(heading, at))
    row.add(ratio(measures.linkSize.at(heading), size.at(heading)))
    for (const { box: core, depth } of this.cores) {
      row.add(at < core.firstLine ? count.between(core.firstLine, at) : 0)
      row.add(at >= core.endLine ? count.between(core.endLine, at + 1) : 0)
      row.add(place.depth - depth)
    }
    const core = (this.cores[0] as Place).box
    row.add(ratio(prose.within(core), prose.total))
    row.add(place.nameSum - ratio(this.names.within(core), size.within(core)))
  }

  private addBoxes(at: number, row: Row): void {
    const { measures } = this
    const { size, prose, count, linkSize, headings, images, controls } = measures
    const place = this.placeOf(at)
    row.add(place.article ? measures.shareOf(place.article) : -1)
    const { repeated } = place
    row.add(repeated?.similarCount ?? 0)
    row.add(repeated ? size.within(repeated.box) : 0)
    row.add(repeated ? measures.shareOf(repeated.box.parent as Box) : 0)

    for (let level = 0, outer = place.wider; level < LEVELS; level++, outer = outer.wider) {
      const { box } = outer
      const lines = count.within(box)
      row.add(lines)
      row.add(ratio(prose.within(box), prose.total))
      row.add(ratio(prose.within(box), size.within(box)))
      row.add(ratio(linkSize.within(box), size.within(box)))
      row.add(ratio(headings.within(box), lines))
      row.add(ratio(images.within(box), lines))
      row.add(ratio(controls.within(box), lines))
      row.add(ratio(this.isRepeat.within(box), lines))
      row.add(ratio(this.words.within(box), lines))
      row.add(this.words.at(box.firstLine))
      row.add(this.echoes.within(box))
      row.add(ratio(size.between(box.firstLine, at), size.within(box)))
    }
  }

  private addNeighbour(other: number | undefined, at: number, row: Row): void {
    const { size, linkSize, headings } = this.measures
    const line = other ?? -1
    row.add(size.at(line))
    row.add(ratio(linkSize.at(line), size.at(line)))
    row.add(headings.at(line))
    row.add(this.words.at(line))
    row.add(other === undefined ? 0 : this.placeOf(other).depth - this.placeOf(at).depth)
  }

  private addRange(first: number, end: number, row: Row): void {
    const { size, linkSize, prose, count } = this.measures
    row.add(prose.between(first, end))
    row.add(ratio(linkSize.between(first, end), size.between(first, end)))
    row.add(ratio(this.words.between(first, end), count.between(first, end)))
  }
}
