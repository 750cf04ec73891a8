import type { RunSummary } from 'trawld/sdk'
import { count, counted, describeCounts, elapsed } from '../../format.ts'
import type { Sample } from '../rates.ts'
import { type Children, Empty } from './basics.tsx'

// Drawn on a 100 by 100 grid and stretched, so the labels are HTML and stay sharp at any width.
function Chart({
  label,
  top,
  from,
  to,
  children,
}: Children & Record<'label' | 'top' | 'from' | 'to', string>) {
  return (
    <figure class="chart">
      <span>{top}</span>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={label}>
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        {children}
      </svg>
      <figcaption>
        <span>{from}</span>
        <span>{to}</span>
      </figcaption>
    </figure>
  )
}

export function Throughput({ samples }: { samples: Sample[] }) {
  const [first, last] = [samples[0], samples.at(-1)]
  if (!first || !last || first === last) return <Empty>Measuring the rate…</Empty>
  const most = Math.max(...samples.map(({ rate }) => rate), 1)
  const x = (time: number) => ((time - first.time) / (last.time - first.time)) * 100
  // A rate holds for the whole time since the sample before, so it is drawn level.
  const points = samples
    .flatMap(({ time, rate }, at) =>
      [samples[at - 1]?.time ?? time, time].map((end) => `${x(end)},${100 - (rate / most) * 100}`),
    )
    .join(' ')
  return (
    <Chart
      label={`Throughput, now ${count(last.rate)} items a second`}
      top={`${count(most)} items/s`}
      from={`${elapsed(first.time)} in`}
      to={`${elapsed(last.time)} in`}
    >
      <polygon class="area" points={`0,100 ${points} 100,100`} />
      <polyline class="line" points={points} />
    </Chart>
  )
}

/** From the foot of a bar up. The rare kinds come first, so that a full bar cannot crowd them out. */
const kinds = ['failed', 'deleted', 'updated', 'added', 'unchanged'] as const
const MIN_BARS = 12

export function History({ runs }: { runs: RunSummary[] }) {
  const totalOf = (run: RunSummary) => kinds.reduce((sum, kind) => sum + run[kind], 0)
  const most = Math.max(...runs.map(totalOf))
  if (most === 0) return null
  const width = 100 / Math.max(runs.length, MIN_BARS)
  const bar = (run: RunSummary, index: number) => {
    let y = 100
    return (
      <g key={run.runId}>
        <title>{`${new Date(run.startedAt).toLocaleString()}: ${describeCounts(run)}`}</title>
        {kinds.map((kind) => {
          // One failure among thousands must still show.
          const height = run[kind] && Math.min(Math.max((run[kind] / most) * 100, 3), y)
          y -= height
          return (
            <rect
              key={kind}
              class={kind}
              x={100 - (index + 0.9) * width}
              y={y}
              width={width * 0.8}
              height={height}
            />
          )
        })}
      </g>
    )
  }
  return (
    <>
      <Chart
        label="Documents in each run, as in the table"
        top={counted(most, 'document')}
        from="older"
        to="newer"
      >
        {runs.map(bar)}
      </Chart>
      <ul class="legend">
        {kinds.map((kind) => (
          <li key={kind} class={kind}>
            {kind}
          </li>
        ))}
      </ul>
    </>
  )
}
