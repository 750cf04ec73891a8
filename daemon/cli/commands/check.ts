import type { CheckResult } from '../../plugin-calls/check.ts'
import { type CommonFlags, withSession } from '../session.ts'
import { note, print, printable, printJson, styled } from '../terminal.ts'
import { noteProblems } from './status.ts'

function describe({ job, connection, kind, plugin, ok, tested, message }: CheckResult): string {
  const verdict = ok ? styled('green', 'ok    ') : styled('red', 'failed')
  const name = `${kind} ${plugin}`
  const step = `${job ? `${job}: ` : ''}${name}${connection ? ` (${connection})` : ''}`
  const cause = message?.replace(`${name}, in check: `, '')
  const line = `${verdict} ${printable(cause ? `${step}: ${cause}` : step)}`
  return tested ? line : `${line}, which has nothing to test`
}

export function check(names: string[], flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'check', store: 'look', warmUp: true }, async ({ call }) => {
    const connections = await call('listConnections', {})
    const isConnection = (name: string) =>
      connections.some((connection) => connection.name === name)
    const all = names.length === 0
    const jobs = all
      ? (await call('listJobs', {}))
          .filter(({ state }) => state !== 'retired')
          .map(({ name }) => name)
      : names.filter((name) => !isConnection(name))
    const standalone = connections.filter(({ name, jobs }) =>
      all ? jobs.length === 0 : names.includes(name),
    )

    const results: CheckResult[] = []
    for (const name of jobs) results.push(...(await call('checkJob', { name })).items)
    for (const { name } of standalone) results.push(await call('checkConnection', { name }))
    const broken = all ? (await call('listPlugins', {})).filter(({ error }) => error) : []
    for (const { source, error } of broken) {
      results.push({ kind: 'plugin', plugin: source, ok: false, tested: true, message: error })
    }

    noteProblems(await call('status', {}))
    const ok = results.every((result) => result.ok)
    if (flags.json) printJson({ ok, items: results })
    else if (results.length === 0) note('The configuration is valid, and has nothing to test.')
    else print(results.map(describe).join('\n'))
    return ok ? 0 : 1
  })
}
