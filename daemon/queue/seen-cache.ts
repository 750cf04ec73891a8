import { randomInt } from 'node:crypto'

/** Most crawls fit in this many ids, which are kept as they are. */
const EXACT = 100_000
/** Beyond those, ids are kept as fingerprints, in 80 MB. A full bucket forgets one. */
const BUCKETS = 2 ** 20
const BUCKET_SIZE = 8
const MAX_HOPS = 0xfffe

function hashOf(text: string, seed: number): number {
  let hash = seed
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1)
    hash ^= hash >>> 15
  }
  return Math.imul(hash, 0x85ebca6b) ^ (hash >>> 13)
}

/** Hops by id, in fixed memory. A bucket and two hashes tell ids apart by 84 bits, with new seeds in each run. */
class Fingerprints {
  readonly #seeds = [randomInt(2 ** 31), randomInt(2 ** 31), randomInt(2 ** 31)] as const
  readonly #prints = new Int32Array(BUCKETS * BUCKET_SIZE * 2)
  /** One more than the hops, so that 0 is an empty slot. */
  readonly #hops = new Uint16Array(BUCKETS * BUCKET_SIZE)

  get(id: string): number | undefined {
    const stored = this.#hops[this.#slotOf(id, false)]
    return stored ? stored - 1 : undefined
  }

  set(id: string, hops: number): void {
    if (hops <= MAX_HOPS) this.#hops[this.#slotOf(id, true)] = hops + 1
  }

  /** The id's slot. If it has none, it is given one or else gets -1. */
  #slotOf(id: string, claim: boolean): number {
    const start = (hashOf(id, this.#seeds[0]) & (BUCKETS - 1)) * BUCKET_SIZE
    const first = hashOf(id, this.#seeds[1])
    const second = hashOf(id, this.#seeds[2])
    let slot = start
    for (; slot < start + BUCKET_SIZE && this.#hops[slot]; slot++) {
      if (this.#prints[slot * 2] === first && this.#prints[slot * 2 + 1] === second) return slot
    }
    if (!claim) return -1
    if (slot === start + BUCKET_SIZE) slot = start + (first & (BUCKET_SIZE - 1))
    this.#prints[slot * 2] = first
    this.#prints[slot * 2 + 1] = second
    return slot
  }
}

/** The hops at which a run has reached items, in bounded memory. Forgetting one only costs a read. */
export class SeenCache {
  readonly #first = new Map<string, number>()
  #rest?: Fingerprints

  get(id: string): number | undefined {
    return this.#first.get(id) ?? this.#rest?.get(id)
  }

  delete(id: string): void {
    if (this.get(id) !== undefined) this.set(id, MAX_HOPS)
  }

  set(id: string, hops: number): void {
    if (this.#first.size >= EXACT && !this.#first.has(id)) {
      this.#rest ??= new Fingerprints()
      this.#rest.set(id, hops)
    } else {
      this.#first.set(id, hops)
    }
  }
}
