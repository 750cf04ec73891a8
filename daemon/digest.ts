import { createHash, hash } from 'node:crypto'
import { stringify } from 'safe-stable-stringify'

/** 96 bits: enough that no two versions of one thing collide, and small in every record. */
export const DIGEST_LENGTH = 16

export function digestText(content: string | Uint8Array): string {
  return hash('sha256', content, 'base64url').slice(0, DIGEST_LENGTH)
}

/** Hashes text and then a Blob, which need not fit in memory. */
export async function digestWithBlob(text: string, blob: Blob): Promise<string> {
  const content = createHash('sha256').update(text)
  for await (const chunk of blob.stream()) content.update(chunk)
  return content.digest('base64url').slice(0, DIGEST_LENGTH)
}

/** Hashes JSON, whatever the order of its keys. */
export function digest(value: unknown): string {
  return digestText(stringify(value) ?? '')
}
