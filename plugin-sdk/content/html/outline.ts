import { SkipDocument } from '../../errors.ts'
import { Box, type Layout } from './box.ts'
import { meaningOf, meaningOfWords, Says } from './conventions.ts'
import { type ElementKind, KIND_COUNT, kindNamed } from './elements.ts'
import { type Grid, mergeTables } from './grid.ts'
import { LineWriter, MAX_BLOCKS } from './lines.ts'
import { skipSpaces } from './page-text.ts'
import { giveStructure, isMain, isOrnament, languageAround, languageOf, nameBox } from './roles.ts'
import type { MarkupHandler, Tag } from './scanner.ts'
import { idsOpenedBy, isHidden, isPanel, visibleLines } from './visibility.ts'

const footer = kindNamed('footer')
/** No label in a menu has so many bytes. */
const LONG_TEXT = 200

/** Follows how elements nest, and lays a page out as boxes and lines. */
export class Outline implements MarkupHandler {
  /** The innermost open box. */
  box = new Box(kindNamed('body'), undefined)
  /** What links and buttons say of the ids that they open. */
  private readonly openedIds: string[] = []
  private readonly boxes = [this.box]
  private readonly writer = new LineWriter()
  private readonly openCounts = new Array<number>(KIND_COUNT).fill(0)
  /** Inner tables come first. */
  private readonly grids: Grid[] = []
  /** The box in which the open link began. */
  private linkBox: Box | undefined
  private skippedProse = 0

  /** Frames are often half of a page, and are laid out only `withFrames`. */
  constructor(
    private readonly html: Buffer,
    private readonly withFrames: boolean,
  ) {}

  isInside({ index }: ElementKind): boolean {
    return this.openCounts[index] !== 0
  }

  open(kind: ElementKind, tag: Tag): void {
    if (kind.endsCell) this.endCell()
    while (kind.ends.length > 0 && kind.ends.includes(this.box.kind.index)) this.pop()
    if (kind.empty) {
      if (!this.box.isUnseen) this.openEmpty(kind)
    } else if (tag.selfClosing && (kind.invisible || kind.layout === 'inline')) {
      this.writer.anchor = tag.attribute('id') ?? this.writer.anchor
    } else if (
      kind.invisible ||
      (this.box.isUnseen && !(this.box.isSkipped && isMain(kind, tag)))
    ) {
      if (this.box.isSkipped && (kind.name === 'a' || kind.name === 'button')) this.noteOpened(tag)
      if (kind.name === 'select' || kind.name === 'textarea') this.openEmpty(kind)
      if (kind.layout !== 'inline' || kind.invisible || this.isInside(kind)) {
        const box = this.push(kind)
        box.isUnseen = true
        box.isSkipped &&= !kind.invisible
      }
    } else {
      const meaning = tag.has('class') ? meaningOf(this.html, tag.valueStart, tag.valueEnd) : 0
      if (kind.layout === 'inline') this.openInline(kind, tag, meaning)
      else this.openBox(kind, tag, meaning)
    }
  }

  close(kind: ElementKind): void {
    if (kind.name === 'a') this.endLink()
    if (this.isInside(kind)) {
      while (this.pop() !== kind);
    } else if (kind.layout === 'heading' && this.box.kind.layout === 'heading') {
      this.pop()
    } else if (kind.name === 'p' || kind.name === 'br') {
      this.divide(kind)
    }
  }

  text(bytes: Buffer, start: number, end: number): void {
    const { box } = this
    if (!box.isUnseen) this.writer.add(bytes, start, end, box)
    else if (box.isSkipped && end - start >= LONG_TEXT && !this.isInside(footer)) {
      const length = end - skipSpaces(bytes, start, end)
      if (length >= LONG_TEXT) this.skippedProse += length
    }
  }

  finish(): Layout {
    while (this.box.parent) this.pop()
    const { writer, boxes, html } = this
    writer.finish()
    const { lines } = writer
    this.box.endLine = lines.length
    const visible = visibleLines({ boxes, lines, html }, this.openedIds)
    mergeTables(this.grids, lines, visible)
    return {
      boxes,
      lines,
      visible,
      html,
      prose: writer.prose.bytes,
      skippedProse: this.skippedProse,
    }
  }

  private endCell(): void {
    const { grid, isUnseen, isCode } = this.box
    // A table in such a box gets no grid, so its cells would end those of the table around it.
    if (isUnseen || isCode) return
    while (grid?.openCell) this.pop()
  }

  private openEmpty(kind: ElementKind): void {
    const { writer, box } = this
    if (kind.name === 'img') writer.images++
    else if (kind.layout === 'spaced' && kind.name !== 'br') writer.controls++

    if (kind.name !== 'br' || box.headingLevel > 0) this.divide(kind)
    else writer.addBreak()
  }

  private openInline(kind: ElementKind, tag: Tag, meaning: number): void {
    const { writer, box } = this
    const { name } = kind
    if (name === 'html' || name === 'body') return
    if (name === 'a') this.startLink(tag, meaning)
    else if (name === 'sup') writer.isRaised = true
    else if (name === 'code' && box.isCode) writer.language ??= languageOf(tag)
    else if (name === 'b' || name === 'strong') writer.isBold ||= writer.isAtStart

    if (writer.isAtStart && tag.has('class')) {
      writer.leadStart = tag.valueStart
      writer.leadEnd = tag.valueEnd
    }
    if (writer.isAtStart || box.headingLevel > 0) this.noteAnchor(tag.attribute('id'))
    if (box.isCode && meaning & Says.codeLine) writer.startCodeLine()

    // A permalink that starts a heading may well hold all of its text.
    const own = writer.isAtStart && box.headingLevel > 0 ? meaning & ~Says.permalink : meaning
    const isPlain = own === 0 || !isOrnament(kind, own, box)
    // Most tags are inline ones that change nothing, and need no box.
    if (name === '-' || !isPlain || isHidden(tag, meaning) || this.isInside(kind)) {
      this.openBox(kind, tag, own)
    }
  }

  private openBox(kind: ElementKind, tag: Tag, meaning: number): void {
    const { writer } = this
    const parent = this.box
    if (!parent.isCode && kind.layout === 'preformatted') writer.end()
    else this.divide(kind)
    const box = this.push(kind)
    nameBox(box, tag, meaning, this.html)
    box.isSkipped = box.zone === 'frame' && !this.withFrames
    box.isUnseen = box.isSkipped || isOrnament(kind, meaning, parent)
    if (writer.isAtStart) this.noteAnchor(box.id)
    if (isHidden(tag, meaning) && !isPanel(tag, box, this.html)) this.hide(box)
    if (kind.name === 'button' || box.role || tag.has('onclick')) this.noteOpened(tag)
    if (parent.isCode) return
    giveStructure(box, tag)
    if (box.isCode) writer.language = languageOf(tag) ?? languageAround(box, this.html)
    if (kind.name === 'button') writer.controls++
  }

  private hide(box: Box): void {
    const { name, layout } = box.kind
    // Hidden rows and cells are those of a narrow window or a later page, and must keep their place.
    if (name === 'tr' || name === 'td' || name === 'th') return
    const isInLine = layout === 'spaced' || (layout === 'inline' && !this.writer.isAtStart)
    if (isInLine || box.isCode || (layout === 'inline' && name !== '-')) box.isUnseen = true
    else box.hidden = box
  }

  private startLink(tag: Tag, meaning: number): void {
    const href = tag.attribute('href')
    this.writer.linkTo(href)
    this.linkBox = this.box
    if (href === undefined) this.noteAnchor(tag.attribute('name'))
    if (meaning & Says.permalink) this.noteAnchor(href?.startsWith('#') ? href.slice(1) : undefined)
    else this.noteOpened(tag)
  }

  private endLink(): void {
    this.writer.linkTo(undefined)
    this.linkBox = undefined
  }

  private noteOpened(tag: Tag): void {
    const ids = idsOpenedBy(tag, this.html)
    if (ids) this.openedIds.push(ids)
  }

  /** The last id before a line's text is its anchor, unless its heading has one of its own. */
  private noteAnchor(id: string | undefined): void {
    const { box } = this
    if (id) this.writer.anchor = (box.kind.layout === 'heading' && box.id) || id
  }

  /** Sets an element apart from the text before it. */
  private divide({ layout }: ElementKind): void {
    const { writer, box } = this
    if (layout === 'inline' || box.isUnseen) return
    if (box.isCode) {
      if (layout !== 'spaced') writer.startCodeLine()
    } else if (layout === 'spaced' || (box.headingLevel > 0 && layout !== 'heading')) {
      writer.addSpace()
    } else {
      writer.end()
    }
  }

  private push(kind: ElementKind): Box {
    if (this.boxes.length > MAX_BLOCKS) throw new SkipDocument('the page has over a million blocks')
    const box = new Box(kind, this.box)
    box.firstLine = this.writer.lines.length
    box.index = this.boxes.push(box) - 1
    this.count(kind, 1)
    this.box = box
    return box
  }

  private pop(): ElementKind {
    const { box, writer } = this
    const parent = box.parent as Box
    if (box === this.linkBox) this.endLink()
    this.count(box.kind, -1)
    this.box = parent
    if (parent.isCode && box.kind.layout === 'block') writer.endCodeLine()
    else if ((box.hidden === box || box.zone !== parent.zone) && !parent.isCode) writer.end()
    else this.divide(box.kind)
    const { grid } = box
    if (grid?.openCell === box) grid.openCell = undefined
    if (grid && grid !== parent.grid) this.grids.push(grid)
    box.endLine = writer.lines.length
    if (box.endLine > box.firstLine + 1)
      box.says |= meaningOfWords(this.html, box.classStart, box.classEnd)
    return box.kind
  }

  private count({ index }: ElementKind, change: number): void {
    this.openCounts[index] = (this.openCounts[index] as number) + change
  }
}
