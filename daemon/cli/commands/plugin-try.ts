import { once } from 'node:events'
import { resolve } from 'node:path'
import type { Json } from 'trawld/sdk'
import { parse } from 'yaml'
import { Mutex } from '../../async.ts'
import { loadConfig } from '../../config/load.ts'
import { repositoryFor } from '../../definitions/source-job.ts'
import { messageOf, TrawldError } from '../../errors.ts'
import { dropInAt } from '../../registry/discover.ts'
import { FileWatcher } from '../../registry/watcher.ts'
import type { TrialSetup } from '../../runner/protocol.ts'
import { openLog, scrubber } from '../logging.ts'
import { dropInNamed } from '../named-drop-in.ts'
import type { CommonFlags } from '../session.ts'
import { stopSignal } from '../stopping.ts'
import { note, printableLines, styled } from '../terminal.ts'
import { printRequest, printTrial } from '../try/printing.ts'
import { tryOut } from '../try/try-plugin.ts'

export interface TryFlags extends CommonFlags {
  set?: string[]
  from?: string
  limit?: number
  watch?: boolean
  id?: string
  itemData?: string
  cursor?: string
  user?: string
  requests?: boolean
  inspect?: true | number
}

const DEBUG_PORT = 9229

function optionsFrom(settings: string[] = []): Record<string, unknown> {
  return Object.fromEntries(
    settings.map((setting) => {
      const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(setting) ?? []
      if (!key) throw new TrawldError('bad_request', `--set takes key=value, not "${setting}"`)
      // Plain text is left as it is: the plugin's schema says whether it is a number.
      return [key, /^[[{]/.test(text) ? parse(text) : text]
    }),
  )
}

function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

function setupFrom(flags: TryFlags): TrialSetup {
  const { id, itemData: data, cursor, requests, inspect, user } = flags
  const refuse = (message: string) => new TrawldError('bad_request', message)
  if (data !== undefined && id === undefined) throw refuse('--item-data needs --id')
  if (user !== undefined && (id ?? cursor) !== undefined) {
    throw refuse('--user is for an authority, and --id and --cursor are for a repository')
  }
  if (id !== undefined && flags.data && /^[[{]/.test(flags.data)) {
    throw refuse("--data is the data directory; give an item's data with --item-data")
  }
  const value = data === undefined ? undefined : jsonOrText(data)
  if (data !== undefined && value === data)
    throw refuse(`--item-data takes JSON, such as '{"a": 1}'`)
  return {
    item: id === undefined ? undefined : { id, data: value },
    cursor: cursor === undefined ? undefined : jsonOrText(cursor),
    requests,
    debugPort: inspect === true ? DEBUG_PORT : inspect,
  }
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
  const setup = setupFrom(flags)

  const imports = new Set([dropIn.entry])
  const attempt = async () => {
    const config = await loadConfig(flags)
    const trials = await tryOut(dropIn, {
      config,
      options,
      source,
      limit: flags.limit ?? 5,
      log,
      scrubber,
      signal,
      imports,
      setup,
      user: flags.user,
      onRequest: (request) => printRequest(request, flags.json),
    })
    for (const trial of trials) printTrial(trial, flags.json)
    return trials.every(({ ok }) => ok) ? 0 : 1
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
  const watcher = new FileWatcher(() => void again(), log)
  await again()
  if (!signal.aborted) await once(signal, 'abort')
  await lock.run(() => watcher.close())
  return 0
}
