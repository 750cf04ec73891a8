import { type IdentifiedDocument, PermanentError, type RawDocument } from 'trawld/sdk'
import type { Plugin } from './plugin.ts'

const MOST_PARTS = 50_000
/** Parts go through a step together, so that it can batch them. */
const PARTS_AT_ONCE = 256

type Piece = RawDocument & { id: string }

/** A document on its way through transformations. No pieces means that it was dropped. */
export interface Pieces {
  pieces: Piece[]
  /** Some step returned an array, so the pieces are numbered parts. */
  split: boolean
  /** Why it was dropped. */
  reason?: string
}

export function withBlob(piece: Piece): IdentifiedDocument {
  const { body } = piece
  if (!(body instanceof Uint8Array)) return piece as IdentifiedDocument
  return { ...piece, body: new Blob([body]) }
}

async function transformOne(plugin: Plugin<'transformation'>, piece: Piece) {
  const { id, acl } = piece
  const input = plugin.instance.takesBytes ? (piece as IdentifiedDocument) : withBlob(piece)
  return plugin.call('transform', async (call): Promise<Pieces> => {
    let result: RawDocument | RawDocument[] | null
    try {
      result = await plugin.instance.transform(input, call)
    } catch (error) {
      if ((error as Error)?.name !== 'SkipDocument') throw error
      return { pieces: [], split: false, reason: (error as Error).message }
    }
    if (result === undefined) {
      throw new PermanentError('it returned nothing; return the document, or null to drop it')
    }
    const pieces = (result === null ? [] : [result].flat()).map((value) => {
      const document = plugin.document(value)
      return Object.assign(document, acl && !document.acl ? { acl, id } : { id })
    })
    return { pieces, split: Array.isArray(result) }
  })
}

export async function transformAll(
  plugins: Plugin<'transformation'>[],
  start: Pieces,
): Promise<Pieces> {
  let current = start
  for (const plugin of plugins) {
    if (current.pieces.length === 0) break
    const next: Pieces = {
      pieces: [],
      split: current.split,
      reason: `dropped by ${plugin.step.name}`,
    }
    for (let at = 0; at < current.pieces.length; at += PARTS_AT_ONCE) {
      const inputs = current.pieces.slice(at, at + PARTS_AT_ONCE)
      for (const result of await Promise.all(inputs.map((input) => transformOne(plugin, input)))) {
        if (next.pieces.length + result.pieces.length > MOST_PARTS) {
          const where = plugin.where('transform')
          throw new PermanentError(`${where}: a document may have at most ${MOST_PARTS} parts`)
        }
        next.pieces.push(...result.pieces)
        next.split ||= result.split
        next.reason = result.reason ?? next.reason
      }
    }
    current = next
  }
  return current
}
