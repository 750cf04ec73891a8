// WCXB, by Murrough Foley and others (CC-BY-4.0): web pages, each with its main text.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

export interface Sample {
  name: string
  path: string
  type: string
  /** The main text, as the corpus has it. */
  text: string
  host: string
  /** From 0 to 15, by its host, so that no site is on both sides of a split. */
  lot: number
}

/** These pages, a quarter of all, are only ever scored. */
export const isHeldOut = ({ lot }: Sample) => lot >= 12

/** Reads a folder that has `truth.json` and `html/<name>.html`. */
export function readCorpus(folder: string): Sample[] {
  const truth: Record<string, { url: string; type: string; text: string }> = JSON.parse(
    readFileSync(join(folder, 'truth.json'), 'utf8'),
  )
  return Object.entries(truth).map(([name, { url, type, text }]) => {
    const host = URL.parse(url)?.hostname.replace(/^www\./, '') ?? name
    const lot = createHash('sha256').update(host).digest().readUInt8() % 16
    return { name, path: join(folder, 'html', `${name}.html`), type, text, host, lot }
  })
}

export const wordsOf = (text: string): string[] =>
  text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []

export interface Score {
  precision: number
  recall: number
  f1: number
}

/** The size of the overlap of two bags. */
export function countShared(found: string[], wanted: string[]): number {
  const left = new Map<string, number>()
  for (const item of wanted) left.set(item, (left.get(item) ?? 0) + 1)
  let shared = 0
  for (const item of found) {
    const count = left.get(item) ?? 0
    if (count > 0) shared++
    left.set(item, count - 1)
  }
  return shared
}

/** Compares two texts as bags of words. */
export function scoreText(text: string, truth: string): Score {
  const [found, wanted] = [wordsOf(text), wordsOf(truth)]
  const shared = countShared(found, wanted)
  return {
    precision: shared / (found.length || 1),
    recall: shared / (wanted.length || 1),
    f1: (2 * shared) / (found.length + wanted.length || 1),
  }
}

/** The mean scores of all pages, and of each type. */
export function meanScores(scored: { type: string; score: Score }[]) {
  const types = ['all', ...new Set(scored.map(({ type }) => type).sort())]
  return types.map((type) => {
    const scores = scored.filter((it) => type === 'all' || it.type === type)
    const mean = (key: keyof Score) =>
      (scores.reduce((sum, { score }) => sum + score[key], 0) / scores.length).toFixed(3)
    const pages = scores.length
    return { type, pages, precision: mean('precision'), recall: mean('recall'), f1: mean('f1') }
  })
}
