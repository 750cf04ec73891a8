import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { TrawldError } from '../../errors.ts'
import { counted, itemVerdict, relativeTime } from '../../format.ts'
import type { Explanation } from '../../reports/explain.ts'
import { type CommonFlags, withSession } from '../session.ts'
import { print, printable, printJson, styled } from '../terminal.ts'

function describe(explanation: Explanation): string {
  const {
    job,
    id,
    state,
    status,
    code,
    reason,
    time,
    version,
    path = [],
    hops,
    next,
    outputs = [],
    retries,
  } = explanation
  const outcome =
    status && [status, code && `(${code})`, time && relativeTime(time)].filter(Boolean).join(' ')
  const facts = {
    why: reason,
    warning: explanation.warning,
    reached: path.length > 1 ? path.join(' → ') : path.length === 1 && 'as a seed',
    hops:
      hops &&
      Object.entries(hops)
        .map(([type, count]) => (type === '*' ? count : `${count} ${type}`))
        .join(', '),
    'last outcome': outcome,
    'failed tries': retries && String(retries),
    version,
    next: next && `${next.action}${next.time ? `, ${relativeTime(next.time)}` : ''}`,
  }
  const holdings = outputs.map(({ output, holds, records }) => {
    const what = `${counted(records, 'record')}, ${holds}`
    return [`in ${output}`, holds === 'nothing' ? holds : what]
  })
  const lines = [...Object.entries(facts), ...holdings].filter(([, value]) => value)
  return [
    `${job}: ${styled('bold', printable(id))} ${itemVerdict({ state, status })}`,
    ...lines.map(([label, value]) => `  ${`${label}:`.padEnd(14)} ${printable(String(value))}`),
  ].join('\n')
}

const isWeb = (text: string) => /^https?:\/\//i.test(text)

/** Only the jobs that know the most about a target are shown. */
function relevance({ known, foreign, id, reason }: Explanation, target: string): number {
  if (known) return 3
  if (foreign || isWeb(id) !== isWeb(target)) return 0
  return reason?.startsWith('it is outside') ? 1 : 2
}

export function explain(target: string, flags: CommonFlags & { job?: string }): Promise<number> {
  return withSession(flags, { command: 'explain', store: 'look' }, async ({ call }) => {
    const names = flags.job ? [flags.job] : (await call('listJobs', {})).map(({ name }) => name)
    if (names.length === 0) {
      throw new TrawldError('no_jobs', 'there are no jobs yet; try: trawld run <url or folder>')
    }
    const ask = (id: string) => Promise.all(names.map((name) => call('explain', { name, id })))
    let all = await ask(target)
    // A path from here means nothing to a repository until it is absolute.
    if (!all.some(({ known }) => known) && !isWeb(target)) {
      const asPath = await ask(resolve(target))
      if (existsSync(target) || asPath.some(({ known }) => known)) all = asPath
    }
    const best = Math.max(...all.map((one) => relevance(one, target)))
    for (const explanation of all.filter((one) => relevance(one, target) === best)) {
      if (flags.json) printJson(explanation)
      else print(describe(explanation))
    }
    return 0
  })
}
