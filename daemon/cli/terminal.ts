import { styleText } from 'node:util'
import { count } from '../format.ts'

type Style = Parameters<typeof styleText>[0]

/** Crawled text must not be able to move the cursor, retitle the window or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\n' || character === '\t'
      ? ' '
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n')
}

/** Colours text, if the stream is a terminal that wants colours. */
export function styled(
  style: Style,
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  return stream.isTTY && stream.hasColors()
    ? styleText(style, text, { validateStream: false })
    : text
}

export function print(text = ''): void {
  live.clear()
  process.stdout.write(`${text}\n`)
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value))
}

/** For logs, progress and errors: everything that is not a result. */
export function note(text: string): void {
  live.clear()
  process.stderr.write(`${text}\n`)
}

/** Lines at the foot of a terminal that are redrawn in place. */
export const live = {
  height: 0,
  draw(lines: string[]): void {
    this.clear()
    const shown = lines.slice(0, (process.stderr.rows || 24) - 1)
    const width = (process.stderr.columns || 80) - 1
    process.stderr.write(shown.map((line) => `${line.slice(0, width)}\n`).join(''))
    this.height = shown.length
  },
  clear(): void {
    if (this.height > 0) process.stderr.write(`\x1b[${this.height}A\x1b[J`)
    this.height = 0
  },
}

/** Prints rows in columns. The last column is not padded, so it may be long. */
export function printTable(header: string[], rows: (string | number | undefined)[][]): void {
  const cells = [header, ...rows].map((row) =>
    row.map((cell) => (typeof cell === 'number' ? count(cell) : printable(cell ?? ''))),
  )
  const widths = header.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  )
  const [title = '', ...lines] = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  )
  print([styled('bold', title), ...lines].join('\n'))
}
