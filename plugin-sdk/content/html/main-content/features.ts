// The model's inputs. Any change here needs `npm run train`.

import type { Box, Line } from '../box.ts'
import { type Measures, ratio, type Shape, type Sums } from './measures.ts'
import { coreOf, landmarks, type Place, placesOf, titleLine } from './surroundings.ts'
import { lineTerms, nameTerms, scoreOf, type Weights } from './terms.ts'

/** The weights of the terms of boxes, and of those of lines. */
export interface Vocabulary {
  names: Weights
  words: Weights
}

/** The numbers that describe one line. */
export class Row {
  readonly values = new Float32Array(128)
  length = 0

  add(value: number | boolean): void {
    this.values[this.length++] = Number(value)
  }
}

/** Adds up a value over the lines that share a key. */
function totalsBy<Key>(lines: number[], keyOf: (at: number) => Key, sums: Sums): Map<Key, number> {
  const totals = new Map<Key, number>()
  for (const at of lines) totals.set(keyOf(at), (totals.get(keyOf(at)) ?? 0) + sums.at(at))
  return totals
}

/** Describes each line of a page by its own text, its boxes, its neighbours and the whole page. */
export class Features {
  readonly title: number
  readonly places: Place[]
  /** For each line, the nearest heading at or above it. */
  private readonly headingOf: number[] = []
  private readonly cores: Box[]
  private readonly words: Sums
  private readonly names: Sums
  private readonly isRepeat: Sums
  /** Marks the lines with which the page also describes itself in its metadata. */
  private readonly echoes: Sums
  private readonly copies: Map<string, number>
  private readonly pathProse: Map<number, number>
  private readonly pathCount: Map<number, number>
  private readonly pathLinks: Map<number, number>
  private readonly pathSize: Map<number, number>
  private readonly pageValues: number[]

  constructor(
    readonly measures: Measures,
    private readonly vocabulary: Vocabulary,
  ) {
    const { page, candidates, size, prose, count, linkSize } = measures
    this.title = titleLine(measures)
    this.places = placesOf(measures, this.title, vocabulary.names)
    this.cores = [0.51, 0.8].map((share) => coreOf(measures, share))
    const isEnglish = /^en/i.test(page.metadata.values.language ?? 'en')
    this.words = measures.sum((_, line) =>
      isEnglish ? scoreOf(lineTerms(line), vocabulary.words) : 0,
    )
    const scored = measures.sum((_shape, _line, at) => Number(this.words.at(at) !== 0))
    this.names = measures.sum(({ size }, _, at) => size * this.placeOf(at).nameSum)

    const descriptions = [page.metadata.values, ...page.things].map((it) => it.description)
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
    this.pathProse = this.byPath(prose)
    this.pathCount = this.byPath(count)
    this.pathLinks = this.byPath(linkSize)
    this.pathSize = this.byPath(size)
    let heading = -1
    for (const at of candidates) {
      if (measures.headings.at(at)) heading = at
      this.headingOf[at] = heading
    }

    const types = `${page.metadata.values.type} ${page.things.map((thing) => thing['@type'])}`
    const inMain = measures.sum(({ size }, { box }) => (box.zone === 'main' ? size : 0))
    this.pageValues = [
      size.total,
      ratio(scored.total, count.total),
      ratio(prose.total, size.total),
      ratio(inMain.total, size.total),
      ratio(this.names.total, size.total),
      ratio(
        [...this.pathProse.values()].reduce((most, it) => Math.max(most, it), 0),
        prose.total,
      ),
      Number(/article|blogpost/i.test(types)),
      Number(/product/i.test(types)),
    ]
  }

  placeOf(at: number): Place {
    return this.places[(this.measures.page.lines[at] as Line).box.index] as Place
  }

  private byPath(sums: Sums): Map<number, number> {
    return totalsBy(this.measures.candidates, (at) => this.placeOf(at).path, sums)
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
    row.add(shape.endsInStop)
    row.add(/(?:…|\.\.\.)\]?$/.test(line.text.slice(-4)))
    row.add(line.links?.[0]?.href?.startsWith('#') ?? false)
    row.add(line.images)
    row.add(line.controls)
    row.add(line.isBold)
    row.add(line.type !== 'text')
    row.add(box.headingLevel)
    row.add(box.kind.name === 'p')
    row.add(box.item !== undefined)
    row.add(box.zone === 'main')
    for (let bit = 0; bit < landmarks.length; bit++) row.add((place.landmarks >> bit) & 1)
    row.add(this.copies.get(line.text) as number)
    row.add(this.isRepeat.at(at))
    row.add(this.words.at(at))
    row.add(line.leadClass ? scoreOf(nameTerms(line.leadClass), this.vocabulary.names) : 0)
    row.add(place.name)
    row.add(place.nameSum)
    row.add(place.nameSum - ratio(this.names.total, this.measures.size.total))
    row.add(place.nameMin)
    row.add(place.nameMax)
    row.add(place.clutterShare)
    row.add(this.echoes.at(at))
    row.add(ratio(this.pathProse.get(place.path) as number, prose.total))
    row.add(this.pathCount.get(place.path) as number)
    row.add(
      ratio(this.pathLinks.get(place.path) as number, this.pathSize.get(place.path) as number),
    )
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
    for (const core of this.cores) {
      row.add(at < core.firstLine ? count.between(core.firstLine, at) : 0)
      row.add(at >= core.endLine ? count.between(core.endLine, at + 1) : 0)
      row.add(place.depth - (this.places[core.index] as Place).depth)
    }
    const [core] = this.cores as [Box]
    row.add(ratio(prose.within(core), prose.total))
    row.add(place.nameSum - ratio(this.names.within(core), size.within(core)))
  }

  private addBoxes(at: number, row: Row): void {
    const { measures } = this
    const { size, prose, count, linkSize, headings, images, controls } = measures
    const place = this.placeOf(at)
    row.add(place.article ? measures.shareOf(place.article) : -1)
    const { repeated } = place
    row.add(repeated?.likes ?? 0)
    row.add(repeated ? size.within(repeated.box) : 0)
    row.add(repeated ? measures.shareOf(repeated.box.parent as Box) : 0)

    for (let level = 0, outer = place.wider; level < 3; level++, outer = outer.wider) {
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
