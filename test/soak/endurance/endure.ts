import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually, Project } from '../../helpers/project.ts'
import { Random } from '../../simulation/random.ts'
import { LASTING, Sources } from './sources.ts'
import { processesIn, type Usage, usageOf } from './usage.ts'

const JOBS = ['site', 'folder']
/** For this share of the time the daemon is killed too. Then one daemon lasts, so a leak would show. */
export const KILLING_SHARE = 1 / 5

const stamp = (edition: number) => `import { defineTransformation } from 'trawld/sdk'
export default defineTransformation({
  name: 'stamp',
  create: () => ({ transform: (document) => ({ ...document, fields: { edition: ${edition} } }) }),
})
`

function installation(site: string, folder: string, setup: string, edition: number): Project {
  const shared = {
    transformations: ['extract', 'stamp'],
    outputs: ['search', { use: 'markdown', path: 'out' }],
    schedule: [{ every: '30s' }],
    deletionGuard: false,
  }
  const jobs = {
    site: { repository: { use: 'web', urls: [site] }, ...shared },
    folder: { repository: { use: 'filesystem', path: folder, watch: true }, ...shared },
  }
  const here = new Project({
    'trawld.yaml': { jobs },
    'plugins/stamp.ts': stamp(edition),
    'tmp/.keep': '',
  })
  here.env = { TRAWLD_SETUP_DIR: setup, TMPDIR: here.path('tmp') }
  return here
}

/** Brings the outputs up to date, and resolves to all that they hold. */
async function finalOutputs(here: Project) {
  // The first finishes any run that was cut off; the second is healthy from start to end.
  await here.json('run')
  for (const summary of await here.json('run')) assert.equal(summary.result, 'succeeded')
  const names = JOBS.flatMap((job) =>
    readdirSync(here.path(`out/${job}`)).map((name) => `out/${job}/${name}`),
  )
  const files = Object.fromEntries(names.map((name) => [name, here.read(name)]))
  const { api } = await here.serve()
  const indexed: Record<string, string> = {}
  for (const job of JOBS) {
    for (const { id } of (await api('GET', `jobs/${job}/documents?limit=1000`)).items) {
      const { text } = await api('GET', `jobs/${job}/document?id=${encodeURIComponent(id)}`)
      if (text) indexed[id] = text
    }
  }
  const { total } = await api('GET', 'search?q=ferry&duplicates=true')
  return { files, indexed, total }
}

/** Runs a daemon under every kind of work and mishap at once, and checks that its outputs end right. */
export async function endure(minutes: number) {
  const random = new Random('endurance')
  const sources = new Sources(random)
  const setup = new Project()
  const site = await sources.listen()
  const here = installation(site, sources.folder.dir, setup.dir, 0)
  const opened: { close(): Promise<void> }[] = [sources, setup, here]
  const counts = { edits: 0, scans: 0, pushes: 0, searches: 0, reloads: 0, kills: 0, restarts: 0 }
  const samples: (Usage & { share: number })[] = []
  try {
    await here.json('setup', 'ocr')
    await sources.changeScan()
    await here.json('run')
    let daemon = await here.serve()
    const start = performance.now()
    const share = () => (performance.now() - start) / (minutes * 60_000)

    /** Requests wait here while the daemon is restarted, and a restart waits for them. */
    let turn: Promise<unknown> = Promise.resolve()
    const inTurn = (act: () => unknown) => () => {
      turn = turn.then(act)
      return turn
    }

    const acts: [seconds: number, act: () => unknown][] = [
      [0.5, edit],
      [15, scan],
      [60, reload],
      [4, inTurn(push)],
      [0.3, inTurn(search)],
      [20, inTurn(killChild)],
      [20, inTurn(killDaemon)],
      [1, inTurn(() => samples.push({ ...usageOf(here, daemon.child.pid), share: share() }))],
    ]

    function edit() {
      sources.changeNote()
      counts.edits++
    }
    async function scan() {
      await sources.changeScan()
      counts.scans++
    }
    function reload() {
      here.write({ 'plugins/stamp.ts': stamp(++counts.reloads) })
    }
    async function push() {
      const ids = [site + sources.changePage()]
      assert.ok((await daemon.request('POST', 'jobs/site/refresh', { ids })).ok)
      counts.pushes++
    }
    async function search() {
      const reply = await daemon.api(
        'GET',
        `search?q=lighthouse+${sources.words(2)}&duplicates=true`,
      )
      const lasting = reply.items?.filter(({ text }) => text.includes(LASTING))
      assert.equal(lasting?.length, 2, JSON.stringify(reply))
      counts.searches++
    }
    function killChild() {
      const children = processesIn(here).filter((pid) => pid !== daemon.child.pid)
      if (children.length === 0) return
      try {
        process.kill(random.pick(children), 'SIGKILL')
        counts.kills++
      } catch (error: any) {
        if (error.code !== 'ESRCH') throw error
      }
    }
    async function stopDaemon() {
      daemon.child.kill('SIGKILL')
      await daemon.code
      await eventually(() => processesIn(here).length === 0)
    }
    async function killDaemon() {
      if (share() > KILLING_SHARE) return
      await stopDaemon()
      daemon = await here.serve()
      counts.restarts++
    }

    const failed = new AbortController()
    const repeat = async ([seconds, act]: (typeof acts)[number]) => {
      while (share() < 1 && !failed.signal.aborted) {
        await act()
        const left = (1 - share()) * minutes * 60_000
        await sleep(Math.max(Math.min(random.below(seconds * 2000), left), 0))
      }
    }
    await Promise.all(acts.map(repeat)).finally(() => failed.abort())
    const log = daemon.stderr
    await stopDaemon()

    const fresh = installation(site, sources.folder.dir, setup.dir, counts.reloads)
    opened.push(fresh)
    const outputs = await finalOutputs(here)
    assert.deepEqual(outputs, await finalOutputs(fresh))
    return { counts, samples, log, documents: Object.keys(outputs.indexed) }
  } finally {
    for (const one of opened) await one.close()
  }
}
