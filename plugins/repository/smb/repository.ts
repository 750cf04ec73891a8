import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Exclusion, Json, PluginContext, QueueCall, Repository, TakenItem } from 'trawld/sdk'
import { isWithin, parseAddress } from './address.ts'
import { inBatches } from './batches.ts'
import { Items, type Task } from './items.ts'
import { SHOW_ACLS } from './listing.ts'
import type { Options } from './options.ts'
import { ROOT, Share } from './share.ts'

export function createSmb(options: Options, context: PluginContext): Repository {
  const share = new Share(options)
  const items = new Items(share, options, context)

  /** Settles a batch over one connection. */
  async function settleBatch(batch: TakenItem[], folder: string, call: QueueCall): Promise<void> {
    const { queue, signal } = call
    const tasks = new Map<TakenItem, Task>()
    const finish = (item: TakenItem, task: Task, answers: string[]) =>
      task.finish(answers).then(
        (outcome) => item.settle(outcome),
        (error) => item.fail(error),
      )
    for (const [number, item] of batch.entries()) {
      const task = await items
        .plan(item, { folder, number }, signal)
        .catch((error) => item.fail(error))
      if (!task) continue
      if (task.commands.length > 0) tasks.set(item, task)
      else await finish(item, task, [])
    }
    const last = [...tasks.keys()].at(-1)
    if (!last) return

    const commands = [SHOW_ACLS, ...[...tasks.values()].flatMap((task) => task.commands)]
    // Each entry's permissions take requests of their own, so a large folder is listed for minutes.
    const onOutput = () => {
      for (const waiting of [queue, ...tasks.keys()]) waiting.heartbeat()
    }
    // The last item's signal ends the program when the batch runs out of time.
    const run = { cwd: folder, signal: last.signal, onOutput }
    const answers = share.programs.smbclient(commands, run)
    try {
      // The answer to `SHOW_ACLS`.
      await answers.next()
      for (const [item, task] of tasks) {
        const own: string[] = []
        for (const _command of task.commands) own.push((await answers.next()).value)
        tasks.delete(item)
        await finish(item, task, own)
      }
    } catch (error) {
      await Promise.all([...tasks.keys()].map((item) => item.fail(error)))
    } finally {
      await answers.return(undefined)
    }
  }

  return {
    async check({ signal }) {
      await share.open(signal)
      const entries = await share.listRoot(signal)
      const hidden = entries.find(
        ({ name, isFolder, descriptor }) =>
          !descriptor && !share.exclusionOf(name + (isFolder ? '/' : '')),
      )
      if (!options.acl || !hidden) return
      throw new Error(
        `the account may not read the permissions of ${hidden.name}; give it Read, or \`exclude\` that`,
      )
    },

    async seed({ queue, signal }) {
      await queue.enqueue({ id: ROOT, data: (await share.open(signal)) as unknown as Json })
    },

    crawl: (call) =>
      inBatches(call.queue, options.connections, async (batch) => {
        const folder = mkdtempSync(join(tmpdir(), 'trawld-smb-'))
        try {
          await settleBatch(batch, folder, call)
        } finally {
          rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
        }
      }),

    explain(target): Exclusion {
      const address = parseAddress(target)
      if (!address) return { id: target, reason: share.exclusionOf(target) }
      if (!isWithin(address, share.address)) return { reason: `it is outside ${options.url}` }
      const id = address.folders.slice(share.address.folders.length).join('/') || ROOT
      return { id, reason: share.exclusionOf(id) ?? items.screen.byName(id) }
    },
  }
}
