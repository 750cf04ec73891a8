// npm run soak:endurance -- [minutes]
import assert from 'node:assert/strict'
import { median, printTable } from '../../bench/report.ts'
import { endure, KILLING_SHARE } from './endure.ts'
import type { Usage } from './usage.ts'

const PERIODS = 5
/** Runners and browsers come and go, so a period's figures vary by this much with no leak. */
const ALLOWED = { ratio: 1.25, extra: 5 }

const { counts, samples, log, documents } = await endure(Number(process.argv[2] ?? 30))
const names = Object.keys(samples[0]).filter((name) => name !== 'share') as (keyof Usage)[]
const periods = Array.from({ length: PERIODS }, (_, period) => {
  const own = samples.filter(({ share }) => Math.floor(share * PERIODS) === period)
  return names.map((name) => {
    const values = own.map((sample) => sample[name])
    return { name, usual: median(values), most: Math.max(...values) }
  })
})

console.error(log)
printTable([counts])
printTable(
  periods.map((figures, period) => ({
    'median; most': `period ${period + 1}`,
    ...Object.fromEntries(
      figures.map(({ name, usual, most }) => [name, `${usual.toFixed(0)}; ${most.toFixed(0)}`]),
    ),
  })),
)
console.log(`Both outputs hold just what a fresh crawl gives: ${documents.length} documents`)

// The first period of the lasting daemon is its warm-up.
const early = periods[KILLING_SHARE * PERIODS + 1]
for (const [at, { name, usual }] of periods[PERIODS - 1].entries()) {
  assert.ok(usual <= early[at].usual * ALLOWED.ratio + ALLOWED.extra, `${name} is growing`)
}
