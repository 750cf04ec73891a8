import type { RunSummary } from 'trawld/sdk'
import { count, describeCounts } from '../../format.ts'
import type { WouldChange } from '../../jobs/dry-run.ts'
import type { CheckResult } from '../../plugin-calls/check.ts'
import { linesOf, request, send } from '../api.ts'
import { Badge, type Children, Notice } from '../parts/basics.tsx'

/** Sends a form's definition, saved or not, to the daemon, and passes the outcome to `show`. */
export type Trial = (
  path: string,
  body: object,
  show: (result: Children['children']) => void,
  signal: AbortSignal,
) => Promise<void>

export const testConnection: Trial = async (path, body, show, signal) => {
  const reply = await request<CheckResult & { items?: CheckResult[] }>('POST', `${path}/check`, {
    body,
    signal,
  })
  const lines = (reply.items ?? [reply]).map(({ ok, tested, kind, plugin, message }, index) => (
    <div key={index}>
      <Badge word={ok ? 'succeeded' : 'failed'} /> {kind} {plugin}
      {tested ? message && `: ${message}` : ' has nothing to test'}
    </div>
  ))
  show(<Notice tone={reply.ok ? 'good' : 'bad'}>{lines}</Notice>)
}

const MAX_LISTED = 20
const GOING = 'The dry run is going. Nothing is written.'

export const dryRun: Trial = async (path, body, show, signal) => {
  const listed: string[] = []
  let unlisted = 0
  const report = (tone: 'info' | 'bad', headline: string) => {
    const lines = unlisted > 0 ? [...listed, `and ${count(unlisted)} more`] : listed
    show(
      <Notice tone={tone}>
        <b>{headline}</b>
        {lines.length > 0 && <pre>{lines.join('\n')}</pre>}
      </Notice>,
    )
  }
  report('info', GOING)
  for await (const line of linesOf(await send('POST', `${path}/dry-run`, { body, signal }))) {
    const entry: WouldChange | RunSummary | { message: string } = JSON.parse(line)
    if ('message' in entry) return report('bad', entry.message)
    if ('runId' in entry) {
      if (entry.error) return report('bad', entry.error)
      return report('info', `A run would give: ${describeCounts(entry)}.`)
    }
    if (listed.length < MAX_LISTED) listed.push(`${entry.change} ${entry.id}`)
    else unlisted++
    report('info', GOING)
  }
}
