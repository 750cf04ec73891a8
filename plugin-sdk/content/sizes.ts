/** Why something is skipped, as in `the file has 9 bytes, over the maxSize of 5`. */
export function tooLargeReason(what: string, size: unknown, maxSize: number): string {
  return `the ${what} has ${size} bytes, over the \`maxSize\` of ${maxSize}`
}
