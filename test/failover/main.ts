// npx tsx test/failover/main.ts [how many seeds] [first seed]
import { simulate } from './simulate.ts'

const [count = 500, first = 1] = process.argv.slice(2).map(Number)
const totals: Record<string, number> = {}
let failed = 0
for (let seed = first; seed < first + count; seed++) {
  try {
    const { lines, counts } = await simulate(seed)
    if (count === 1) console.log(lines.join('\n'))
    for (const [what, times] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + times
  } catch (error: any) {
    failed++
    console.log(count === 1 ? error.message : error.message.split('\n')[0])
  }
}
console.log(totals)
console.log(`${count - failed} passed, ${failed} failed`)
process.exitCode = failed > 0 ? 1 : 0
