import { fenceAfter, headingName, markdownBlocks, withoutBase64 } from 'trawld/sdk/content'
import type { Content, Source } from '../reader.ts'
import { textOf } from './plain.ts'

const MAX_FRONT_MATTER = 16_384
/** Starts no list, heading, quotation, table, tag or fence. */
const PLAIN_LINE = /^(?![-*+] )[^\s#>|<`~-]/

export async function read(source: Source): Promise<Content> {
  const { matter, body } = await splitFrontMatter(textOf(source))
  const text = withHashHeadings(withoutBase64(body).replace(/^\n+/, '').trimEnd())
  const blocks = markdownBlocks(text)
  const heading = blocks.find(({ type }) => type === 'heading')
  const { title, author, description, tags } = matter
  return {
    title: stringsIn(title)[0] ?? (heading && headingName(text.slice(heading.start, heading.end))),
    text,
    blocks,
    fields: {
      author: stringsIn(author).join(', '),
      description: stringsIn(description)[0],
      tags: stringsIn(tags),
    },
  }
}

async function splitFrontMatter(text: string) {
  const [block, yaml] = /^--- *\n(.*?)\n(?:---|\.\.\.) *(?:\n|$)/s.exec(text) ?? []
  if (block && yaml && yaml.length <= MAX_FRONT_MATTER) {
    const { isMap, parseDocument } = await import('yaml')
    const parsed = parseDocument(yaml, { schema: 'failsafe' })
    if (parsed.errors.length === 0 && isMap(parsed.contents)) {
      try {
        const matter: Record<string, unknown> = parsed.toJS()
        return { matter, body: text.slice(block.length) }
      } catch {
        // A bad or runaway alias: the block stays in the text, like any that is not a mapping.
      }
    }
  }
  return { matter: {} as Record<string, unknown>, body: text }
}

/** Respells underlined headings with `#`, which is how later steps recognise a heading. */
function withHashHeadings(text: string): string {
  const joined: string[] = []
  const lines: string[] = []
  let fence: string | undefined
  for (const line of linesOf(text)) {
    // Joining as it goes keeps many short lines small. An underline looks two lines back.
    if (lines.length > 4096) joined.push(lines.splice(0, lines.length - 2).join('\n'))
    const wasFenced = fence !== undefined
    fence = fenceAfter(line, fence)
    if (wasFenced) {
      lines.push(line)
      continue
    }
    const underline = /^ {0,3}(?:(=+)|-+) *$/.exec(line)
    const isHeading = underline && !lines.at(-2) && PLAIN_LINE.test(lines.at(-1) ?? '')
    const next = isHeading ? `${underline[1] ? '#' : '##'} ${lines.pop()?.trimEnd()}` : line
    lines.push(next)
  }
  return [...joined, ...lines].join('\n')
}

function* linesOf(text: string): Generator<string> {
  let start = 0
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
    yield text.slice(start, end)
    start = end + 1
  }
  yield text.slice(start)
}

function stringsIn(value: unknown): string[] {
  return [value].flat().filter((entry) => typeof entry === 'string' && entry !== '') as string[]
}
