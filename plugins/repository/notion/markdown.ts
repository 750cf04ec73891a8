import type { ApiJson, Block } from 'trawld/sdk'
import {
  escapeCell,
  escapeMarkup,
  fenced,
  markdownBlocks,
  tableHeader,
  tableRow,
} from 'trawld/sdk/content'
import { plainText } from './properties.ts'

const isListItem = (block?: ApiJson) => /_list_item$|^to_do$/.test(block?.type ?? '')
const oneLine = (text: string) => text.replace(/\s*\n\s*/g, ' ')

function listItem(marker: string, text: string, below: string): string {
  const lines = [text, below].filter(Boolean).join('\n')
  return marker + lines.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)
}

function table(rows: ApiJson[]): string {
  const lines = rows.map(({ table_row }, at) => {
    const cells = table_row.cells.map((cell: ApiJson) => escapeCell(oneLine(plainText(cell))))
    return at === 0 ? tableHeader(cells) : tableRow(cells)
  })
  return lines.join('\n')
}

function blockText(block: ApiJson, number: number): string {
  const { type, children = [] } = block
  const content = block[type] ?? {}
  if (type === 'table') return table(children)
  const words = plainText(content.rich_text)
  const text = escapeMarkup(words)
  const caption = escapeMarkup(plainText(content.caption))
  const below = markdownOf(children)
  const paragraphs = (...parts: (string | undefined)[]) =>
    [...parts, below].filter(Boolean).join('\n\n')
  const level = /^heading_(\d)$/.exec(type)?.[1]
  if (level) return paragraphs(words && `${'#'.repeat(Number(level))} ${oneLine(words)}`)
  switch (type) {
    case 'bulleted_list_item':
      return listItem('- ', text, below)
    case 'numbered_list_item':
      return listItem(`${number}. `, text, below)
    case 'to_do':
      return listItem('- ', `[${content.checked ? 'x' : ' '}] ${text}`, below)
    case 'quote':
    case 'callout':
      return paragraphs(text).replace(/^(?=.)/gm, '> ')
    case 'code':
      return paragraphs(fenced({ text: words, language: languageOf(content) }), caption)
    case 'equation':
      return `$$${content.expression}$$`
    case 'meeting_notes':
      return paragraphs(escapeMarkup(plainText(content.title)))
    default:
      // An uploaded file's own address is signed, and must not reach the index.
      return paragraphs(text, content.name, caption, content.url ?? content.external?.url)
  }
}

const languageOf = ({ language }: ApiJson) =>
  language === 'plain text' ? '' : language.replaceAll(' ', '-')

/** Blocks, each with its `children`. A type that is not known gives its text and its children's. */
export function markdownOf(blocks: ApiJson[]): string {
  let text = ''
  let number = 0
  let previous: ApiJson
  for (const block of blocks) {
    const start = block.numbered_list_item?.list_start_index
    number = block.type === 'numbered_list_item' ? (start ?? number + 1) : 0
    const own = blockText(block, number)
    if (!own) continue
    if (text) text += isListItem(block) && isListItem(previous) ? '\n' : '\n\n'
    text += own
    previous = block
  }
  return text
}

function headingsIn(blocks: ApiJson[] = []): ApiJson[] {
  return blocks.flatMap((block) => [
    ...(block.type.startsWith('heading_') ? [block] : []),
    ...headingsIn(block.children),
  ])
}

/** The structure of a page's text. Notion opens a page at a heading by the id of its block. */
export function structureOf(text: string, blocks: ApiJson[]): Block[] {
  const headings = headingsIn(blocks)
  const structure = markdownBlocks(text)
  for (const span of structure.filter(({ type }) => type === 'heading')) {
    const words = text.slice(span.start, span.end).replace(/^ *#+ /, '')
    const at = headings.findIndex((one) => oneLine(plainText(one[one.type].rich_text)) === words)
    span.anchor = at < 0 ? undefined : headings.splice(at, 1)[0].id.replaceAll('-', '')
  }
  return structure
}
