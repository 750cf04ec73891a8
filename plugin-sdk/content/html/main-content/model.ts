import { createRequire } from 'node:module'
import { TermTable } from '../terms.ts'
import { type Features, Row } from './features.ts'
import type { Vocabulary } from './vocabulary.ts'

/**
 * An even number of boosted decision trees, all whole and of one depth. Each has `2 ** depth` entries in each list,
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
  const width = 1 << depth
  const childOf = (tree: number, node: number) =>
    2 * node +
    +((values[features[tree + node] as number] as number) > (thresholds[tree + node] as number))
  let sum = 0
  // Two at a time, since each step in one tree must wait for the last.
  for (let tree = 0; tree < leaves.length; tree += 2 * width) {
    let one = 1
    let other = 1
    for (let level = 0; level < depth; level++) {
      one = childOf(tree, one)
      other = childOf(tree + width, other)
    }
    sum += (leaves[tree + one - width] as number) + (leaves[tree + other] as number)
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
    names: new TermTable(names),
    words: new TermTable(words),
    trees: {
      depth: trees.depth,
      features: Uint8Array.from(trees.features),
      thresholds: Float32Array.from(trees.thresholds),
      leaves: Float32Array.from(trees.leaves),
    },
  }
  return trained
}
