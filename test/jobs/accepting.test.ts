import { expect, test } from 'vitest'
import { served } from '../helpers/served.ts'

const refusal = (code: number) => ({
  fail: Object.assign(new Error(`it answered ${code}`), { code }),
})

test('an accepted failure raises no alert until its cause changes', async () => {
  const { run, call, source, machine } = await served({ a: {}, b: refusal(403), c: refusal(500) })
  expect(await run()).toMatchObject({ result: 'partial', failed: 2 })
  expect(await call('acceptFailures', { code: 403 })).toEqual({ count: 1 })
  source.pages.c = {}
  await machine.restart()
  expect(await run()).toMatchObject({ result: 'succeeded', failed: 0, accepted: 1 })
  expect((await call('listDocuments', { status: 'failed' })).items).toMatchObject([
    { id: 'b', accepted: true },
  ])

  source.pages.b = refusal(500)
  expect(await run()).toMatchObject({ result: 'partial', failed: 1, accepted: 0 })
  source.pages.b = refusal(403)
  expect((await run()).result).toBe('succeeded')

  source.pages.b = {}
  await run()
  source.pages.b = refusal(403)
  expect((await run()).result, 'a success ends the acceptance').toBe('partial')
})

test('an accepted seed no longer stops deletions, and acceptance can be taken back', async () => {
  const { run, call, source } = await served({ a: {}, b: {}, c: {}, locked: refusal(403) })
  await run()
  delete source.pages.a
  expect(await run()).toMatchObject({ deleted: 0, incomplete: 'a new seed failed' })
  await call('acceptFailures', { ids: ['locked'] })
  expect(await run()).toMatchObject({ deleted: 1, result: 'succeeded' })
  expect(await call('acceptFailures', { undo: true })).toEqual({ count: 1 })
  expect((await run()).result).toBe('partial')
})
