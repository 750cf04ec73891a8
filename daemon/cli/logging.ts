import { Scrubber } from '../config/scrubber.ts'
import { createLogger } from '../log.ts'
import { note, printable, printableLines, styled } from './terminal.ts'

const colours = { debug: 'gray', info: 'green', warn: 'yellow', error: 'red' } as const

function forPeople(line: string, withTime: boolean): string {
  const {
    level,
    time,
    msg = '',
    job,
    id,
    plugin,
    runner: _runner,
    event,
    ...rest
  } = JSON.parse(line)
  const label = styled(
    colours[level as keyof typeof colours] ?? 'red',
    String(level).padEnd(5),
    process.stderr,
  )
  // An event's message names its job already.
  const about = [!event && job, plugin, id]
    .filter(Boolean)
    .map((part) => `${printable(String(part))}: `)
  const fields = Object.keys(rest).length > 0 ? ` ${printable(JSON.stringify(rest))}` : ''
  const clock = withTime ? `${new Date(time).toTimeString().slice(0, 8)} ` : ''
  return `${clock}${label} ${about.join('')}${printableLines(String(msg))}${fields}`
}

export const scrubber = new Scrubber()

/** JSON lines with `--json`, and from a daemon whose log is not a terminal; otherwise plain lines. */
export function openLog(level: string, { json = false, serving = false }) {
  const asJson = json || (serving && !process.stderr.isTTY)
  return createLogger(level, scrubber, (line) => {
    // A command prints how its runs ended itself.
    if (!serving && /"event":"(run\.|deletions\.|job\.deleted)/.test(line)) return
    note(asJson ? line.trimEnd() : forPeople(line, serving))
  })
}
