/** Whether a file has the mark of a POSIX or GNU tar archive, which follows its first member's name. */
export function isTar(bytes: Buffer): boolean {
  return ['ustar\x0000', 'ustar  \0'].includes(bytes.toString('latin1', 257, 265))
}
