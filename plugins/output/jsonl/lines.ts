import { createReadStream } from 'node:fs'

const BLOCK_BYTES = 1 << 20
const NEWLINE = 0x0a

/**
 * Yields the whole lines in a file's first `size` bytes, a block's worth at a time. A last line
 * with no newline is torn, or still being written, and is left out.
 */
export async function* readLines(
  path: string,
  size: number,
  signal: AbortSignal,
): AsyncGenerator<string[]> {
  const blocks = createReadStream(path, { end: size - 1, highWaterMark: BLOCK_BYTES })
  let unfinished: Buffer[] = []
  for await (const block of blocks as AsyncIterable<Buffer>) {
    signal.throwIfAborted()
    const end = block.lastIndexOf(NEWLINE)
    if (end < 0) {
      unfinished.push(block)
      continue
    }
    const text = Buffer.concat([...unfinished, block.subarray(0, end)]).toString()
    unfinished = [block.subarray(end + 1)]
    yield text.split('\n')
  }
}
