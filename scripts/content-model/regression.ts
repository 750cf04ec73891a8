import { seededRandom } from './random.ts'

/** A line as terms, each with how much it counts. */
export interface TermExample {
  terms: Map<string, number>
  label: number
  weight: number
  host: string
}

/** A rarer term would be a rule for particular sites. */
const MIN_HOSTS = 8
const EPOCHS = 3
const RATE = 0.05
const DAMPING = 0.003

function commonTerms(examples: TermExample[]): Map<string, number> {
  const hosts = new Map<string, Set<string>>()
  for (const { terms, host } of examples) {
    for (const term of terms.keys()) {
      if (!hosts.get(term)?.add(host)) hosts.set(term, new Set([host]))
    }
  }
  const common = [...hosts].filter(([, { size }]) => size >= MIN_HOSTS)
  return new Map(common.map(([term], index) => [term, index]))
}

/** Fits a logistic regression with AdaGrad, and gives the weights of the terms that matter. */
export function fitTerms(examples: TermExample[]): Map<string, number> {
  const indexOf = commonTerms(examples)
  const bias = indexOf.size
  const weights = new Float64Array(bias + 1)
  const squares = new Float64Array(bias + 1).fill(DAMPING ** 2)
  const random = seededRandom()
  const shuffled = examples
    .map(({ terms, label, weight }) => {
      const known = [...terms].filter(([term]) => indexOf.has(term))
      const indexes = [bias, ...known.map(([term]) => indexOf.get(term) as number)]
      const values = [1, ...known.map(([, value]) => value)]
      return { indexes, values, label, weight, order: random() }
    })
    .sort((a, b) => a.order - b.order)

  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    for (const { indexes, values, label, weight } of shuffled) {
      const sum = indexes.reduce((total, index, at) => total + weights[index] * values[at], 0)
      const error = (1 / (1 + Math.exp(-sum)) - label) * weight
      for (const [at, index] of indexes.entries()) {
        const gradient = error * values[at]
        squares[index] += gradient ** 2
        weights[index] -= (RATE * gradient) / Math.sqrt(squares[index])
      }
    }
  }
  const rounded = [...indexOf].map(([term, at]) => [term, Number(weights[at].toFixed(2))] as const)
  return new Map(rounded.filter(([, weight]) => Math.abs(weight) >= 0.05).sort())
}
