import { byteSize } from '../options.ts'

/** A repository's `maxSize` option. `things` is what it limits, such as `files`. */
export function maxSizeOption(things: string) {
  return byteSize()
    .prefault('50MB')
    .describe(
      `Larger ${things} are skipped without being read. \`extract\` has its own \`maxSize\`.`,
    )
}

/** The `maxSize` for a client that both lists and downloads, so that a small limit cuts off no listing. */
export const responseLimit = (maxSize: number) => Math.max(maxSize, 100_000_000)

/** Why something is skipped, as in `the file has 9 bytes, over the maxSize of 5`. */
export function tooLargeReason(what: string, size: unknown, maxSize: number): string {
  return `the ${what} has ${size} bytes, over the \`maxSize\` of ${maxSize}`
}
