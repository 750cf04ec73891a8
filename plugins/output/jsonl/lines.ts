import { open } from 'node:fs/promises'

const BLOCK_BYTES = 1 << 20
const NEWLINE = 0x0a

/**
 * Yields a file's whole lines from the last to the first, a block's worth at a time. What follows
 * the last newline is torn, or still being written, and is left out.
 */
export async function* linesBackwards(path: string, size: number): AsyncGenerator<string[]> {
  /** The end of a line that starts in an earlier block. Absent until a newline is met. */
  let rest: Buffer[] | undefined
  for (let end = size; end > 0; end -= BLOCK_BYTES) {
    const block = await readBlock(path, Math.max(0, end - BLOCK_BYTES), end)
    const newline = block.indexOf(NEWLINE)
    if (newline < 0) {
      rest?.unshift(block)
      continue
    }
    const text = Buffer.concat([block.subarray(newline + 1), ...(rest ?? [])]).toString()
    const lines = text.split('\n')
    if (!rest) lines.pop()
    rest = [block.subarray(0, newline)]
    yield lines.reverse()
  }
  if (rest) yield [Buffer.concat(rest).toString()]
}

/** Opens the file each time, so that a reader who gives up leaves nothing open. */
async function readBlock(path: string, position: number, end: number): Promise<Buffer> {
  const file = await open(path)
  const buffer = Buffer.alloc(end - position)
  await file.read({ buffer, position }).finally(() => file.close())
  return buffer
}
