import { randomBytes } from 'node:crypto'
import { defineRepository, z } from 'trawld/sdk'
import { createDriveRepository, driveOptions } from 'trawld/sdk/drives'
import { createInstance } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test } from 'vitest'
import { packCursor, unpackCursor } from '../../plugin-sdk/drives/cursor.ts'
import { testJob, written } from '../helpers/fakes.ts'
import { longestSilence } from '../helpers/silence.ts'
import { GOOGLE, MICROSOFT, setUp } from './setup.ts'
import { privateKey, Reply } from './stand-in.ts'

const ALL = ['diary', 'leave', 'salaries', 'travel']

describe.each([MICROSOFT, GOOGLE])('$plugin.name', (vendor) => {
  async function crawled(options = {}) {
    const drives = await setUp(vendor, options)
    expect(await drives.run()).toMatchObject({ result: 'succeeded' })
    return drives
  }

  test('each person finds their own files, and later runs download nothing', async () => {
    const { run, seenBy, record } = await crawled()
    expect(await seenBy('ann')).toEqual(ALL)
    expect(await seenBy('bob')).toEqual(['leave', 'travel'])
    expect(await seenBy('cy')).toEqual(['leave', 'travel'])
    expect(await seenBy('dee')).toEqual([])
    expect(record('travel')).toMatchObject({
      title: 'travel.txt',
      url: expect.stringMatching(/^https:/),
      fields: { path: 'Documents/open/old/travel.txt' },
    })
    expect(await run()).toMatchObject({ written: [], downloads: 0, listed: false })
  })

  test('changes to files come from the feed alone', async () => {
    const { world, run, seenBy } = await crawled()
    world.edit('leave', { content: 'Thirty days.' })
    world.file('new', 'old')
    world.move('travel', 'pay')
    world.change('salaries', { left: 'trashed' })
    world.change('diary', {})
    const written = ['+leave', '+new', '+travel', '-salaries']
    expect(await run()).toMatchObject({ written, downloads: 3, listed: false })
    expect(await seenBy('bob')).toEqual(['leave', 'new'])
  })

  test("a folder's or a drive's new permissions reach the files below, and no others", async () => {
    const { world, run, seenBy } = await crawled()
    world.change('open', { grants: ['ann'] })
    expect(await run()).toMatchObject({ written: ['+leave', '+travel'], downloads: 2 })
    expect(await seenBy('bob')).toEqual([])
    world.get('ann').grants = ['ann', 'bob']
    expect(await run()).toMatchObject({ written: ['+diary'], downloads: 1 })
    expect(await seenBy('bob')).toEqual(['diary'])
  })

  test('a folder that moves takes its files along, out of the scope too', async () => {
    const { world, run, record, job, repository } = await crawled({ exclude: ['private/'] })
    world.move('old', 'pay')
    expect(await run()).toMatchObject({ written: ['+travel'] })
    expect(record('travel').fields.path).toBe('Documents/pay/old/travel.txt')
    world.edit('pay', { name: 'private' })
    expect(await run()).toMatchObject({ written: ['-salaries', '-travel'], downloads: 0 })
    await job.edit({ repository: [vendor.plugin, repository] })
    expect(await run()).toMatchObject({ written: ['+salaries', '+travel'] })
  })

  test.each(['trashed', 'erased', 'hidden'])(
    'a folder that is %s loses its files',
    async (left) => {
      const { world, run } = await crawled()
      world.change('open', { left })
      expect(await run()).toMatchObject({ written: ['-leave', '-travel'], downloads: 0 })
      world.change('open', { left: undefined })
      expect(await run()).toMatchObject({ written: ['+leave', '+travel'] })
    },
  )

  test('an expired cursor leads to a whole listing, which finds what has gone', async () => {
    const { world, run, server } = await crawled()
    world.change('leave', { left: 'erased' })
    world.oldest = world.log.length
    expect(await run()).toMatchObject({ written: ['-leave'], downloads: 0, listed: true })
    const asked = server.traffic.map(({ params }) => params.item ?? params.fileId)
    expect(asked.filter((id) => ALL.includes(id))).toEqual([])
    expect(await run()).toMatchObject({ listed: false })
  })

  test('a listing that breaks off deletes nothing, and no change is lost', async () => {
    const { world, run, server, isListing, refusal, ids } = await crawled()
    world.change('pay', { left: 'erased' })
    let pages = 0
    server.intercept = (request) => (isListing(request) && ++pages > 1 ? refusal : undefined)
    expect(await run()).toMatchObject({ result: 'failed' })
    expect(ids()).toEqual(ALL)
    server.intercept = undefined
    expect(await run()).toMatchObject({ result: 'succeeded', written: ['-salaries'] })
  })

  test('a file whose permissions are refused is shut until they can be read', async () => {
    const { world, run, server, isPermissions, refusal } = await crawled()
    world.change('leave', {})
    server.intercept = (request) =>
      isPermissions(request) && request.path.includes('leave') ? refusal : undefined
    expect(await run()).toMatchObject({ result: 'partial', written: ['-leave'], downloads: 0 })
    server.intercept = undefined
    expect(await run()).toMatchObject({ result: 'succeeded', written: ['+leave'] })
  })

  test('a file is shut if only its permissions fail, and kept in an outage', async () => {
    const { world, run, server, isPermissions } = await crawled()
    world.change('leave', {})
    server.intercept = ({ path }) => (path.includes('leave') ? new Reply(500) : undefined)
    expect(await run()).toMatchObject({ failed: 1, written: [] })
    server.intercept = (request) =>
      isPermissions(request) && request.path.includes('leave') ? new Reply(500) : undefined
    expect(await run()).toMatchObject({ failed: 1, written: ['-leave'] })
  })

  test('a failed download keeps the copy, unless its permissions have changed', async () => {
    const { world, run, server, isDownload } = await crawled()
    world.edit('salaries', { content: 'More.' })
    world.change('open', { grants: ['ann'] })
    server.intercept = (request) => (isDownload(request) ? new Reply(500) : undefined)
    expect(await run()).toMatchObject({ failed: 3, written: ['-leave', '-travel'] })
  })

  test('a copy is shut though only a later try has read its new permissions', async () => {
    const { world, run, server, isDownload } = await setUp(vendor, {}, { retry: { attempts: 2 } })
    await run()
    world.change('salaries', { grants: ['bob'] })
    const outage = [new Reply(500)]
    server.intercept = (request) => {
      if (isDownload(request)) return new Reply(500)
      return request.path.includes('salaries') ? outage.pop() : undefined
    }
    expect(await run()).toMatchObject({ failed: 1, written: ['-salaries'] })
  })

  test("a drive's new permissions are found though its root will not show them", async () => {
    const { world, run, server, isPermissions, refusal, seenBy } = await setUp(vendor)
    world.get('hr').grants = ['bob']
    world.file('notice', 'hr')
    server.intercept = (request) =>
      isPermissions(request) && /hr\/permissions/.test(request.path) ? refusal : undefined
    await run()
    expect(await seenBy('bob')).toContain('notice')
    world.get('hr').grants = []
    await run()
    expect(await seenBy('bob')).not.toContain('notice')
  })

  test('finding many drives uses the queue, and so keeps within its time limit', async () => {
    const { server, repository } = await setUp(vendor)
    const users = Array(60).fill(repository.users[0])
    const instance: any = await createInstance(vendor.plugin, { ...repository, users })
    onTestFinished(instance.close)
    expect(await longestSilence(instance, () => server.traffic.length)).toBeLessThan(40)
  })

  test('a rate limit is waited out, and is not taken for a refusal', async () => {
    const { world, run, server, isPermissions, rateLimit } = await crawled()
    world.edit('leave', { content: 'Thirty days.' })
    const limits = [rateLimit]
    server.intercept = (request) =>
      isPermissions(request) && request.path.includes('leave') ? limits.pop() : undefined
    expect(await run()).toMatchObject({ result: 'succeeded', written: ['+leave'] })
    expect(limits).toEqual([])
  })

  test('large files and credentials are left out, and so are ids from elsewhere', async () => {
    const { world, run, job, ids } = await crawled({ maxSize: '3kB', exclude: ['private/'] })
    world.file('large', 'open', { content: 'x'.repeat(3001) })
    world.file('key', 'open', { content: privateKey })
    expect(await run()).toMatchObject({ skipped: 2, downloads: 1 })
    world.get('pay').name = 'private'
    await job.refresh(['hr/salaries', 'hr/diary', 'other/leave', 'hr/open', 'hr/..', 'nonsense'])
    expect(ids()).toEqual(['diary', 'leave', 'travel'])
  })

  test('without `acl`, no permission is asked for', async () => {
    const { server, isPermissions, seenBy } = await crawled({ acl: false })
    expect(server.traffic.filter(isPermissions)).toEqual([])
    expect(await seenBy('dee')).toEqual(ALL)
  })
})

test('the cursors of 200 drives fit', () => {
  const positionsOf = (count: number) =>
    new Map(
      Array.from({ length: count }, () => {
        const key = `b!${randomBytes(48).toString('base64url')}`
        const token = randomBytes(120).toString('base64url')
        const cursor = `https://graph.microsoft.com/v1.0/drives/${key}/root/delta?token=${token}`
        return [key, { cursor, root: randomBytes(16).toString('base64url') }]
      }),
    )
  const positions = positionsOf(200)
  expect(unpackCursor(packCursor(positions))).toEqual(positions)
})

/** A repository of one drive that is not served, so that a test can say exactly what it answers. */
function pluginOn(drive: object) {
  const usual = { key: 'd', name: 'D', rootId: 'root', download: async () => new Blob(['text']) }
  const find = async (id: string) => ({ id, name: id, version: '1' })
  const drives: any = [{ ...usual, find, ...drive }]
  return defineRepository({
    name: 'drive',
    config: z.object(driveOptions),
    create: (options, context) => createDriveRepository(async () => drives, options, context),
  })
}

test('with cursors too large to store, every run lists everything and finds what has gone', async () => {
  const entries = ['a', 'b'].map((id) => ({ id, name: id, version: '1' }))
  const plugin = pluginOn({
    async *list() {
      yield { entries, cursor: randomBytes(64_000).toString('base64') }
    },
  })
  const job = await testJob({ repository: [plugin, { acl: false }] })
  await job.run()
  entries.pop()
  expect(written(await job.run())).toEqual(['-d/b'])
  expect(JSON.stringify(job.logs)).toContain('divide them among jobs')
})

test('a long listing has a heartbeat after each page, and so keeps within its time limit', async () => {
  const events: string[] = []
  const plugin = pluginOn({
    async *list() {
      for (const cursor of [undefined, undefined, 'end']) {
        events.push('page')
        yield { entries: [], cursor }
      }
    },
  })
  const instance: any = await createInstance(plugin, { acl: false })
  onTestFinished(instance.close)
  await instance.seed({ queue: { heartbeat: () => events.push('beat'), removeNotInQueue() {} } })
  expect(events.join(' ')).toContain('page beat page beat page beat')
})
