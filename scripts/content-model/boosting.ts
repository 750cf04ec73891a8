// Gradient boosting for the log loss, with features in bins and rows sampled by their gradients.
import type { Trees } from '../../plugin-sdk/content/html/main-content/model.ts'
import { seededRandom } from './random.ts'

export interface Example {
  values: Float32Array
  label: number
  weight: number
}

export interface Settings {
  trees: number
  depth: number
  rate: number
}

const BINS = 32
const ROWS_PER_TREE = 50_000
const FEATURE_SHARE = 0.4
/** In pages' worth of curvature. It keeps a leaf from fitting one or two pages. */
const RIDGE = 2

/** For each feature, the values that divide its bins. */
function edgesOf(examples: Example[]): number[][] {
  const sample = examples.filter((_, at) => at % 7 === 0)
  return Array.from(examples[0].values, (_, feature) => {
    const sorted = Float32Array.from(sample, ({ values }) => values[feature]).sort()
    const at = (bin: number) => sorted[Math.floor((bin * sorted.length) / BINS)]
    const edges = Array.from({ length: BINS - 1 }, (_, bin) => Number(at(bin + 1).toPrecision(3)))
    return [...new Set(edges)]
  })
}

function columnsOf(examples: Example[], edges: number[][]): Uint8Array[] {
  const columns = edges.map(() => new Uint8Array(examples.length))
  const rounded = edges.map((own) => Float32Array.from(own))
  for (const [row, { values }] of examples.entries()) {
    for (let feature = 0; feature < edges.length; feature++) {
      let bin = 0
      while (bin < edges[feature].length && values[feature] > rounded[feature][bin]) bin++
      columns[feature][row] = bin
    }
  }
  return columns
}

/** The rows that one tree learns from, and the node that each has reached. */
interface Batch {
  rows: Int32Array
  gradients: Float64Array
  curvatures: Float64Array
  nodes: Int32Array
}

function sampleBatch(examples: Example[], sums: Float64Array, random: () => number): Batch {
  const chances = sums.map((sum) => 1 / (1 + Math.exp(-sum)))
  const pulls = chances.map(
    (chance, row) => examples[row].weight * (Math.abs(chance - examples[row].label) + 0.05),
  )
  const scale = ROWS_PER_TREE / pulls.reduce((total, pull) => total + pull)
  const picked: number[] = []
  for (let row = 0; row < pulls.length; row++) if (random() < pulls[row] * scale) picked.push(row)
  const weightOf = (row: number) => examples[row].weight / Math.min(1, pulls[row] * scale)
  return {
    rows: Int32Array.from(picked),
    gradients: Float64Array.from(
      picked,
      (row) => weightOf(row) * (chances[row] - examples[row].label),
    ),
    curvatures: Float64Array.from(
      picked,
      (row) => weightOf(row) * chances[row] * (1 - chances[row]),
    ),
    nodes: new Int32Array(picked.length).fill(1),
  }
}

const gainOf = (gradient: number, curvature: number) => gradient ** 2 / (curvature + RIDGE)

/** Notes any split on this feature that beats the best so far, for each node of one level. */
function trySplits(
  batch: Batch,
  column: Uint8Array,
  feature: number,
  best: Split[],
  first: number,
) {
  const { rows, gradients, curvatures, nodes } = batch
  const bins = new Float64Array(first * BINS * 2)
  for (let at = 0; at < rows.length; at++) {
    const slot = ((nodes[at] - first) * BINS + column[rows[at]]) * 2
    bins[slot] += gradients[at]
    bins[slot + 1] += curvatures[at]
  }
  for (let node = 0; node < first; node++) {
    const own = bins.subarray(node * BINS * 2, (node + 1) * BINS * 2)
    for (let slot = 2; slot < own.length; slot++) own[slot] += own[slot - 2]
    const [gradient, curvature] = own.subarray(-2)
    for (let bin = 0; bin < BINS - 1; bin++) {
      const left = gainOf(own[bin * 2], own[bin * 2 + 1])
      const right = gainOf(gradient - own[bin * 2], curvature - own[bin * 2 + 1])
      const gain = left + right - gainOf(gradient, curvature)
      if (gain > best[first + node].gain) best[first + node] = { feature, bin, gain }
    }
  }
}

interface Split {
  feature: number
  bin: number
  gain: number
}

/** A node that is not worth splitting sends every row to the left. */
const NO_SPLIT: Split = { feature: 0, bin: BINS, gain: 1e-6 }

export function fitTrees(examples: Example[], { trees: count, depth, rate }: Settings): Trees {
  const edges = edgesOf(examples)
  const columns = columnsOf(examples, edges)
  const sums = new Float64Array(examples.length)
  const random = seededRandom()
  const width = 2 ** depth
  const trees = {
    depth,
    features: [] as number[],
    thresholds: [] as number[],
    leaves: [] as number[],
  }

  for (let tree = 0; tree < count; tree++) {
    const batch = sampleBatch(examples, sums, random)
    const splits = new Array<Split>(width).fill(NO_SPLIT)
    const childOf = (node: number, row: number) =>
      2 * node + Number(columns[splits[node].feature][row] > splits[node].bin)
    for (let first = 1; first < width; first *= 2) {
      for (const [feature, column] of columns.entries()) {
        if (random() < FEATURE_SHARE) trySplits(batch, column, feature, splits, first)
      }
      batch.nodes = batch.nodes.map((node, at) => childOf(node, batch.rows[at]))
    }

    const [gradients, curvatures] = [new Float64Array(width), new Float64Array(width)]
    for (const [at, node] of batch.nodes.entries()) {
      gradients[node - width] += batch.gradients[at]
      curvatures[node - width] += batch.curvatures[at]
    }
    const leaves = gradients.map((sum, leaf) =>
      Number(((-rate * sum) / (curvatures[leaf] + RIDGE)).toFixed(3)),
    )
    for (let row = 0; row < sums.length; row++) {
      let node = 1
      while (node < width) node = childOf(node, row)
      sums[row] += leaves[node - width]
    }
    trees.features.push(...splits.map(({ feature }) => feature))
    trees.thresholds.push(...splits.map(({ feature, bin }) => edges[feature][bin] ?? 1e9))
    trees.leaves.push(...leaves)
  }
  return trees
}
