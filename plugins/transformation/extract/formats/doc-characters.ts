import { firstRunFrom, type Run, sprm, valuesOf } from './doc-properties.ts'
import { offsetOf, type Piece } from './doc-text.ts'
import { symbolOf } from './symbol-font.ts'

const SUPERSCRIPT = 1

/** A run whose formatting changes what its characters say. */
interface MarkedRun extends Run {
  isDeleted: boolean
  isRaised: boolean
  /** What Insert Symbol put here. The text itself has a bracket. */
  symbol?: string
  /** The id of the embedded object that it shows. */
  object?: number
}

export function markedRuns(runs: Run[], fonts: string[]): MarkedRun[] {
  return runs.flatMap((run) => {
    const values = valuesOf(run.properties)
    // The property is on as 1, and as 0x81, which means the opposite of the style's.
    const isDeleted = ((values.get(sprm.deleted) ?? 0) & 1) === 1
    const isRaised = values.get(sprm.position) === SUPERSCRIPT
    const code = values.get(sprm.symbol)
    if (!isDeleted && !isRaised && code === undefined) return []
    const symbol = code === undefined ? undefined : symbolIn(code >>> 16, fonts[code & 0xffff])
    return { ...run, isDeleted, isRaised, symbol, object: values.get(sprm.object) }
  })
}

function symbolIn(code: number, font: string | undefined): string {
  const isPlain = code > 0xff && code < 0xd800
  return isPlain ? String.fromCharCode(code) : symbolOf(code, font)
}

/** Cuts the text of a piece, which starts at the position `start`, where marked runs begin and end. */
export function* splitByRuns(text: string, piece: Piece, start: number, runs: MarkedRun[]) {
  const first = offsetOf(piece, start)
  const width = piece.isWide ? 2 : 1
  for (let from = 0, to = 0; from < text.length; from = to) {
    const next = firstRunFrom(runs, first + from * width)
    const run = next && next.start <= first + from * width ? next : undefined
    const end = run?.end ?? next?.start ?? Number.POSITIVE_INFINITY
    to = Math.max(from + 1, Math.ceil((end - first) / width))
    if (run?.isDeleted) continue
    const part = text.slice(from, to)
    const shown = run?.symbol === undefined ? part : part.replaceAll('(', run.symbol)
    yield { text: shown, start: start + from, isRaised: run?.isRaised }
  }
}
