import assert from 'node:assert/strict'
import type { PluginDefinition } from '../define.ts'
import type { Change, ChangeTarget } from '../document.ts'
import type { ListedRecord, Output } from '../instances.ts'
import { endsWhenAborted, type Options, withInstance } from './instance-checks.ts'

/** How `checkOutput` looks at the target. */
export interface OutputProbe {
  /** Resolves to the records that the target holds now. */
  read(): Promise<{ key: string; text?: string }[]> | { key: string; text?: string }[]
}

async function listed(output: Output, job: string, signal: AbortSignal): Promise<ListedRecord[]> {
  const records: ListedRecord[] = []
  for await (const record of (await output.list?.({ job, signal })) ?? []) records.push(record)
  return records
}

/** Checks `list` on an empty target, and leaves it empty. */
async function checkListing(output: Output): Promise<void> {
  const { signal } = new AbortController()
  const whole = { key: '1'.repeat(32), job: 'test', id: `it's "1" é/東京` }
  const part = { key: '2'.repeat(32), job: 'test', id: 'split', part: 0 }
  const others = { key: '3'.repeat(32), job: 'test-other', id: whole.id }

  const write = (op: Change['op'], ...targets: ChangeTarget[]) =>
    output.write(
      targets.map((target) => ({ op, ...target })),
      { signal },
    )
  async function expectListed(job: string, expected: ChangeTarget[], rule: string) {
    const records = await listed(output, job, signal)
    const keys = records.map((record) => (typeof record === 'string' ? record : record.key))
    assert.deepEqual(
      keys.sort(),
      expected.map(({ key }) => key),
      rule,
    )
    for (const record of records) {
      if (typeof record === 'string') continue
      const written = expected.find(({ key }) => key === record.key)
      assert.deepEqual(
        [record.id, record.part],
        [written?.id, written?.part],
        'list() must give the id and part as they were written, or the key alone',
      )
    }
  }

  await expectListed('test', [], 'list() must leave out what was deleted')
  await write('upsert', whole, part)
  await write('upsert', whole)
  await expectListed('test', [whole, part], 'list() must give each written record, once')
  await write('upsert', others)
  await expectListed('test', [whole, part], "list() must leave out other jobs' records")
  await expectListed(
    others.job,
    [others],
    'list() must give the records of the job that it is given',
  )
  await endsWhenAborted('list', (aborted) => listed(output, 'test', aborted))
  await write('delete', whole, others)
  await expectListed('test', [part], 'list() must leave out what was deleted')
  await write('delete', part)
}

/**
 * Checks an output on an empty target: `check()` passes, writes are idempotent, an upsert replaces,
 * deleting what is absent succeeds, `list()` gives just what a job has there, `generation()` is
 * steady, and it honours its signal.
 */
export function checkOutput(
  plugin: PluginDefinition<'output'>,
  options: Options,
  { read }: OutputProbe,
): Promise<void> {
  const target = (digit: string) => ({
    key: digit.repeat(32),
    job: 'test',
    id: `it's "${digit}" é/${digit}`,
  })
  const upsert = (digit: string, text: string): Change => ({
    op: 'upsert',
    ...target(digit),
    title: text,
    text,
  })
  const remove = (digit: string): Change => ({ op: 'delete', ...target(digit) })
  return withInstance(plugin, options, async (instance) => {
    const call = { signal: new AbortController().signal }
    const expectAfter = async (changes: Change[], expected: string[], rule: string) => {
      const result = await instance.write(changes, call)
      assert.deepEqual(result?.failures ?? [], [], rule)
      const held = (await read()).map(({ key, text }) => `${key[0]} ${text}`)
      assert.deepEqual(held.sort(), expected, rule)
    }
    const generation = await instance.generation?.(call)
    const two = () => [upsert('a', 'one'), upsert('b', 'two')]
    await expectAfter([remove('c')], [], 'deleting what is absent must succeed')
    await expectAfter(two(), ['a one', 'b two'], 'a write must be there once it resolves')
    await expectAfter(two(), ['a one', 'b two'], 'writing the same again must change nothing')
    await expectAfter(
      [upsert('a', 'three'), remove('b')],
      ['a three'],
      'an upsert must replace, and a delete remove',
    )
    await expectAfter([remove('a'), remove('b')], [], 'deleting twice must succeed')
    if (instance.list) await checkListing(instance)
    assert.equal(
      await instance.generation?.(call),
      generation,
      'generation() must not change with writes',
    )
    await endsWhenAborted('write', (signal) => instance.write([remove('a')], { signal }))
  })
}
