import { expect, test } from 'vitest'
import { served } from '../helpers/served.ts'

test("a connection cannot take a plugin's name, and one that has is reported and can go", async () => {
  const { call, machine } = await served(['a'])
  const definition = { use: 'target', password: 'hunter2' }
  await expect(call('putConnection', { name: 'target', definition })).rejects.toThrow(
    'the name of a plugin',
  )

  await machine.attempt(
    machine.daemon.store.write([{ table: 'connections', key: 'target', value: definition }]),
  )
  await machine.restart()
  expect((await call('status')).warnings).toEqual([expect.stringContaining('"target"')])
  await call('deleteConnection', { name: 'target' })
  expect((await call('status')).warnings).toBeUndefined()
})

test('a source is not given to a connection that is named web', async () => {
  const { call } = await served(['a'], {}, { connections: { web: { use: 'source' } } })
  await expect(call('runSource', { source: 'http://127.0.0.1:9/' })).rejects.toThrow('rename it')
})

test('a connection in use cannot become a plugin of another kind', async () => {
  const { call, usual, run } = await served(['a'], null as any)
  await call('putConnection', { name: 'index', definition: { use: 'target', password: 'hunter2' } })
  await call('putJob', { definition: { ...usual, outputs: ['index'] } })
  await expect(
    call('putConnection', { name: 'index', definition: { use: 'alert' } }),
  ).rejects.toThrow('job uses index as its output')
  expect(await run()).toMatchObject({ added: 1 })
})
