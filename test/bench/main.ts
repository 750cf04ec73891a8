import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { cluster } from './cases/cluster.ts'
import { commands } from './cases/commands.ts'
import { content } from './cases/content.ts'
import { dashboard } from './cases/dashboard.ts'
import { embed } from './cases/embed.ts'
import { extract } from './cases/extract.ts'
import { files } from './cases/files.ts'
import { formats } from './cases/formats.ts'
import { fresh } from './cases/fresh.ts'
import { hosts } from './cases/hosts.ts'
import { idle } from './cases/idle.ts'
import { interfaces } from './cases/interfaces.ts'
import { outputs } from './cases/outputs.ts'
import { pdf } from './cases/pdf.ts'
import { queue } from './cases/queue.ts'
import { relevance } from './cases/relevance.ts'
import { reload } from './cases/reload.ts'
import { render } from './cases/render.ts'
import { scale } from './cases/scale.ts'
import { search } from './cases/search.ts'
import { sql } from './cases/sql.ts'
import { startup } from './cases/startup.ts'
import { web } from './cases/web.ts'
import { printMachine } from './report.ts'
import { type Case, readArguments } from './settings.ts'
import { sites } from './sites.ts'

const cases: Record<string, Case> = {
  web,
  hosts,
  render,
  content,
  pdf,
  extract,
  formats,
  files,
  embed,
  relevance,
  search,
  queue,
  reload,
  fresh,
  idle,
  startup,
  commands,
  interfaces,
  dashboard,
  outputs,
  sql,
  cluster,
  scale,
}
const { settings, chosen } = readArguments(Object.keys(cases), Object.keys(sites))

const root = mkdtempSync(join(tmpdir(), 'trawld-bench-'))
process.on('exit', () => {
  if (settings.keep) console.error(`Kept ${root}`)
  else rmSync(root, { recursive: true, force: true, maxRetries: 5 })
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

printMachine()
for (const name of new Set(chosen)) {
  const dir = join(root, name)
  mkdirSync(dir)
  try {
    await cases[name](settings, dir)
  } catch (error) {
    console.error(`The ${name} case failed: ${(error as Error).message}`)
    process.exitCode = 1
  }
}
