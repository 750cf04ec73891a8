import { type Logger, pino } from 'pino'
import type { Scrubber } from './config/scrubber.ts'

export type { Logger }

/** A logger that passes each line, as JSON with its secrets taken out, to `write`. */
export function createLogger(
  level: string,
  scrubber: Scrubber,
  write: (line: string) => void,
): Logger {
  const scrubValues = (_key: string, value: unknown) =>
    typeof value === 'string' ? scrubber.scrub(value) : value
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line) => write(`${JSON.stringify(JSON.parse(line), scrubValues)}\n`) },
  )
}
