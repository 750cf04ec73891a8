import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { answer, numbers, project, toJsonl } from '../helpers/drop-ins.ts'
import { eventually } from '../helpers/project.ts'
import { listen } from '../helpers/server.ts'

// The data directory is on a small disk of its own, which takes root.

const ITEMS = 3000
const mount = (...args: string[]) => execFileSync('mount', args)
const unmount = (path: string) => execFileSync('umount', ['--lazy', path])

/** Each spoils the disk, and returns the way to mend it. */
const mishaps = {
  full(disk: string) {
    expect(() => writeFileSync(`${disk}/filler`, Buffer.alloc(40e6))).toThrow('ENOSPC')
    return () => rmSync(`${disk}/filler`)
  },
  // A disk with files open for writing cannot be remounted, so a read-only view covers it.
  'read-only'(disk: string) {
    mount('--bind', '-o', 'ro', disk, disk)
    return () => unmount(disk)
  },
}

test.each(Object.keys(mishaps))(
  'a %s disk is reported, and the daemon recovers',
  async (mishap) => {
    const heard: string[] = []
    const hook = await listen(async (request, response) => {
      heard.push(JSON.parse(await text(request)).type)
      response.end()
    })
    const slowly = `await new Promise((go) => setTimeout(go, 20)); ${answer('item.id')}`
    const notifications = [{ use: 'webhook', url: hook.url }]
    const here = project({
      'plugins/numbers.ts': numbers(ITEMS, slowly),
      'trawld.yaml': { jobs: { job: { repository: 'numbers', notifications, ...toJsonl } } },
    })
    const disk = here.path('trawld-data')
    mkdirSync(disk)
    mount('-t', 'tmpfs', '-o', 'size=32m', 'tmpfs', disk)
    onTestFinished(() => void unmount(disk))

    const { api, url, rest } = await here.serve()
    const health = async () => (await fetch(`${url}/health`)).status
    const { runId } = await api('POST', 'jobs/job/start')
    await eventually(() => here.changes().length > 0)
    const mend = mishaps[mishap](disk)
    await eventually(async () => (await health()) === 503)
    await eventually(() => heard.includes('daemon.unhealthy'))
    const cause = /no space|read-only/i
    expect(await api('GET', 'jobs/job')).toMatchObject({
      state: 'blocked',
      reason: expect.stringMatching(cause),
    })
    expect((await here.cli('status', 'job')).stderr).toMatch(cause)

    mend()
    await eventually(async () => (await health()) === 200)
    await eventually(() => heard.includes('run.succeeded'))
    expect((await rest('job')).lastRun).toMatchObject({ runId, added: ITEMS })
    expect(Object.keys(here.texts())).toHaveLength(ITEMS)
    expect(heard).toContain('daemon.recovered')
  },
)
