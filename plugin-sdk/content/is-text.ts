/** Whether the start of a file looks like text in an encoding that includes ASCII. */
export function isText(bytes: Buffer): boolean {
  const start = bytes.toString('latin1', 0, 1024)
  return !start.includes('\0') && !start.startsWith('%PDF-')
}
