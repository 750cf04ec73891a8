import { once } from 'node:events'
import { basename, resolve } from 'node:path'
import type { Upsert } from 'trawld/sdk'
import { parse } from 'yaml'
import { Mutex } from '../../async.ts'
import { loadConfig } from '../../config/load.ts'
import { repositoryFor } from '../../definitions/source-job.ts'
import { messageOf, TrawldError } from '../../errors.ts'
import { count } from '../../format.ts'
import { type DropIn, dropInAt, dropInsIn } from '../../registry/discover.ts'
import { Watcher } from '../../registry/watcher.ts'
import { openLog, scrubber } from '../logging.ts'
import type { CommonFlags } from '../session.ts'
import { stopSignal } from '../stopping.ts'
import { note, print, printable, printableLines, printJson, styled } from '../terminal.ts'
import { type Trial, tryOut } from '../try-plugin.ts'

export interface TryFlags extends CommonFlags {
  set?: string[]
  from?: string
  limit?: number
  watch?: boolean
}

const SHOWN_TEXT = 300

function optionsFrom(settings: string[] = []): Record<string, unknown> {
  return Object.fromEntries(
    settings.map((context) => {
      const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(context) ?? []
      if (!key) throw new TrawldError('bad_request', `--set takes key=value, not "${context}"`)
      // Plain text is left as it is: the plugin's schema says whether it is a number.
      return [key, /^[[{]/.test(text) ? parse(text) : text]
    }),
  )
}

function describe({
  op: _op,
  key: _key,
  job: _job,
  id,
  part,
  text,
  vector,
  ...rest
}: Upsert): string {
  const cut =
    text && text.length > SHOWN_TEXT
      ? `${text.slice(0, SHOWN_TEXT)}… (${count(text.length)} characters)`
      : text
  const values = Object.entries({
    ...rest,
    vector: vector && `${vector.length} numbers`,
    text: cut,
  })
  const lines = values
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]) =>
        `  ${name}: ${printable(typeof value === 'string' ? value : JSON.stringify(value))}`,
    )
  return [
    styled('bold', printable(part === undefined ? id : `${id}, part ${part}`)),
    ...lines,
  ].join('\n')
}

function printTrial({ records, remarks }: Trial, flags: TryFlags): void {
  for (const record of records) {
    if (flags.json) printJson(record)
    else print(describe(record))
  }
  for (const remark of remarks) note(printableLines(remark))
}

async function dropInNamed(name: string, flags: TryFlags): Promise<DropIn | undefined> {
  const { pluginDirs } = await loadConfig(flags)
  const dropIns = (await Promise.all(pluginDirs.map(dropInsIn))).flat()
  return dropIns.find(({ path }) => basename(path).replace(/\.m?[jt]s$/, '') === name)
}

export async function tryPlugin(path: string, flags: TryFlags): Promise<number> {
  const dropIn = (await dropInAt(resolve(path))) ?? (await dropInNamed(path, flags))
  if (!dropIn) {
    throw new TrawldError(
      'no_such_file',
      `${path} is not a .ts or .js file, a folder with an index.ts, or a name in the plugin folders`,
    )
  }
  const source = flags.from === undefined ? undefined : repositoryFor(flags.from)?.repository
  if (flags.from && !source) {
    throw new TrawldError('no_such_file', `${flags.from} is not a folder or a web address`)
  }
  const signal = stopSignal()
  const log = openLog('info', flags)
  const options = optionsFrom(flags.set)

  const imports = new Set([dropIn.entry])
  const attempt = async () => {
    const config = await loadConfig(flags)
    const trial = await tryOut(dropIn, {
      config,
      options,
      source,
      limit: flags.limit ?? 5,
      log,
      scrubber,
      signal,
      imports,
    })
    printTrial(trial, flags)
    return trial.ok ? 0 : 1
  }
  if (!flags.watch) return attempt()

  const lock = new Mutex()
  const again = () =>
    lock.run(async () => {
      if (signal.aborted) return
      await attempt().catch((error) => note(printableLines(scrubber.scrub(messageOf(error)))))
      await watcher.watch(dropIn.folder ? [dropIn.folder] : [], [...imports], false)
      note(styled('gray', `Watching ${path}; Ctrl-C ends.`, process.stderr))
    })
  const watcher = new Watcher(() => void again(), log)
  await again()
  if (!signal.aborted) await once(signal, 'abort')
  await lock.run(() => watcher.close())
  return 0
}
