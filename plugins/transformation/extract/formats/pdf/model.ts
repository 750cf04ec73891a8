/** In points, from the top left of the page as it is held to be read. */
export interface Box {
  left: number
  top: number
  right: number
  bottom: number
}

export interface Style {
  size: number
  /** The name of the font, or `''` for a mixture. */
  font: string
  bold: boolean
  monospaced: boolean
  /** Set at an angle to most of the page. */
  turned: boolean
  /** The file marks it as no part of the content. */
  artifact: boolean
  /** The level of heading that the file's tags give it. */
  level?: number
}

export interface Word extends Box {
  text: string
  baseline: number
  style: Style
  afterSpace: boolean
  /** Its place in the order that the page was drawn in. */
  order: number
}

/** Words on one baseline, up to a wide gap. Its style is that of most of its text. */
export interface Line extends Box {
  text: string
  baseline: number
  style: Style
  /** That of its first word. */
  order: number
  /** Made of a row with wide gaps, so it does not wrap as running text does. */
  isSpread: boolean
}

export interface Table extends Box {
  rows: string[][]
  /** Its first row is bold. */
  hasHeader?: boolean
  order: number
  /** The usual style of its text, where that is not among the page's lines. */
  style?: Style
}

/** Lines side by side, from left to right. */
export type Row = Line[]

/** What is drawn on a page. A rule is a horizontal or vertical stroke. */
export interface PageContent {
  height: number
  words: Word[]
  rules: Box[]
  /** The bounds of filled shapes. */
  shades: Box[]
  comments: string[]
}

export interface Page {
  height: number
  lines: Line[]
  tables: Table[]
  /** Text whose layout is not known. */
  paragraphs?: string[]
  /** The text of its annotations, which follows its own. */
  comments?: string[]
}

/** An entry of the outline, which viewers show as bookmarks. */
export interface Bookmark {
  title: string
  level: number
  page: number
}

/** A block before it is written as Markdown. */
export type Passage = { page: number } & (
  | { type: 'table'; rows: string[][]; hasHeader?: boolean }
  | { type: 'plain'; text: string }
  | { type: 'paragraph' | 'item' | 'code' | 'heading'; lines: Line[]; level?: number }
)

/** A passage that is made of lines. */
export type TextPassage = Extract<Passage, { lines: Line[] }>
