import { createRequire } from 'node:module'
import { type Features, Row, type Vocabulary } from './features.ts'

/**
 * Boosted decision trees, all whole and of one depth. Each has `2 ** depth` entries in each list,
 * and node `n` has the children `2n` and `2n + 1`, from 1.
 */
export interface Trees {
  depth: number
  features: ArrayLike<number>
  thresholds: ArrayLike<number>
  leaves: ArrayLike<number>
}

/** What `npm run train` makes. */
export interface Model extends Vocabulary {
  trees: Trees
}

function sumOf({ depth, features, thresholds, leaves }: Trees, values: Float32Array): number {
  const width = (2 ** depth) | 0
  let sum = 0
  for (let tree = 0; tree < leaves.length; tree += width) {
    let node = 1
    while (node < width) {
      const value = values[features[tree + node] as number] as number
      node = 2 * node + +(value > (thresholds[tree + node] as number))
    }
    sum += leaves[tree + node - width] as number
  }
  return sum
}

/** For each line of a page, the log of the odds that it is content. */
export function oddsOf(features: Features, trees: Trees): Float32Array {
  const { candidates, page } = features.measures
  const odds = new Float32Array(page.lines.length)
  const row = new Row()
  for (const [position, at] of candidates.entries()) {
    features.describe(position, row)
    odds[at] = sumOf(trees, row.values)
  }
  return odds
}

let trained: Model | undefined

/** The model that is shipped, loaded on first use. */
export function trainedModel(): Model {
  if (trained) return trained
  const { names, words, trees } = createRequire(import.meta.url)('trawld/content-model.json')
  trained = {
    names: new Map(Object.entries(names)),
    words: new Map(Object.entries(words)),
    trees: {
      depth: trees.depth,
      features: Uint8Array.from(trees.features),
      thresholds: Float32Array.from(trees.thresholds),
      leaves: Float32Array.from(trees.leaves),
    },
  }
  return trained
}
