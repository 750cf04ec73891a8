import { chmodSync, statSync } from 'node:fs'
import { createInstance } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createFolder } from '../../repository/filesystem/test/folder.ts'
import jsonl from './index.ts'

const modeOf = (path: string) => (statSync(path).mode & 0o777).toString(8)

async function writeTo(path: string, options = {}, context = {}) {
  const output = await createInstance(jsonl, { path, ...options }, context)
  const change = { op: 'delete', key: 'k', job: 'j', id: 'a' } as const
  await output.write([change], { signal: new AbortController().signal })
  await output.close()
}

describe.skipIf(process.platform === 'win32')('modes', () => {
  test("a new log, its hidden file and its folder are the owner's alone", async () => {
    const { at } = createFolder()
    await writeTo(at('out/log'))
    expect(['out', 'out/log', 'out/.log.trawld'].map(at).map(modeOf)).toEqual(['700', '600', '600'])
  })

  test('an existing log is made private once, and a later chmod stands', async () => {
    const { at } = createFolder({ log: '', '.log.trawld': '' })
    for (const name of ['log', '.log.trawld']) chmodSync(at(name), 0o644)
    await writeTo(at('log'))
    expect(['log', '.log.trawld'].map(at).map(modeOf)).toEqual(['600', '600'])
    chmodSync(at('log'), 0o640)
    await writeTo(at('log'))
    expect(modeOf(at('log'))).toBe('640')
  })

  test('`mode` is octal, quoted or not', async () => {
    const { at } = createFolder()
    await writeTo(at('log'), { mode: 660 })
    expect(modeOf(at('log'))).toBe('660')
    await writeTo(at('log'), { mode: '0644' })
    expect(modeOf(at('log'))).toBe('644')
    await expect(writeTo(at('log'), { mode: 0o644 })).rejects.toThrow('such as "640"')
  })

  test("another user's log is written as it is, with a warning", async () => {
    const { at } = createFolder({ log: '' })
    chmodSync(at('log'), 0o666)
    const user = vi.spyOn(process, 'geteuid').mockReturnValue(54321)
    onTestFinished(() => user.mockRestore())
    const warn = vi.fn()
    await writeTo(at('log'), {}, { log: { warn } })
    expect(modeOf(at('log'))).toBe('666')
    expect(warn).toHaveBeenCalledOnce()
  })
})
