import { writeFileSync } from 'node:fs'
import { escapeText } from 'entities'
import type { Standing } from './compare.ts'

const WIDTH = 640
const BARS_LEFT = 220
const MAX_BAR = 360
const TOP = 44
const ROW = 28

/** It has its own background, since a page's theme may differ from the system's. */
const STYLE = `
    svg { font: 13px system-ui, sans-serif; fill: #1f2328 }
    .back { fill: #fff } .ours { fill: #0969da } .theirs { fill: #818b98 }
    @media (prefers-color-scheme: dark) {
      svg { fill: #f0f6fc } .back { fill: #0d1117 } .ours { fill: #4493f8 }
    }`

/** Writes a bar for the time of each side, with trawld's in colour. */
export function writeChart(file: string, title: string, standings: Standing[]): void {
  const slowest = Math.max(...standings.map(({ seconds }) => seconds))
  const height = TOP + standings.length * ROW + 8
  const bars = standings.map(({ name, seconds }, at) => {
    const y = TOP + at * ROW
    const length = Math.ceil((seconds / slowest) * MAX_BAR)
    const kind = name.startsWith('trawld') ? 'ours' : 'theirs'
    const label = escapeText(name.replaceAll('`', ''))
    return `
  <text x="${BARS_LEFT - 10}" y="${y + 14}" text-anchor="end">${label}</text>
  <rect class="${kind}" x="${BARS_LEFT}" y="${y}" width="${length}" height="19" rx="2"/>
  <text x="${BARS_LEFT + length + 6}" y="${y + 14}">${seconds.toFixed(1)}</text>`
  })
  writeFileSync(
    file,
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${height}" role="img">
  <title>${escapeText(title)}</title>
  <style>${STYLE}
  </style>
  <rect class="back" width="${WIDTH}" height="${height}" rx="6"/>
  <text x="16" y="26" font-weight="600">${escapeText(title)}</text>${bars.join('')}
</svg>
`,
  )
}
