import assert from 'node:assert/strict'
import type { Instances, PluginDefinition, PluginKind } from '../define.ts'
import { openInstance } from './open-instance.ts'
import type { TestState } from './test-state.ts'

// What is checked of every kind of plugin.

export type Options = Record<string, unknown>

/** Far longer than a plugin needs to notice a signal that was aborted before the call. */
const ABORT_MS = 5000

/** Creates an instance, has it pass its own `check()`, and closes it after use. */
export async function withInstance<Kind extends PluginKind>(
  plugin: PluginDefinition<Kind>,
  options: Options,
  use: (instance: Instances[Kind]) => Promise<unknown>,
  state?: TestState,
): Promise<void> {
  const instance = await openInstance(plugin, options, { state })
  try {
    await instance.check?.({ signal: new AbortController().signal })
    await use(instance)
  } finally {
    await instance.close()
  }
}

/** A call may finish or throw, but it must not go on once its signal is aborted. */
export async function endsWhenAborted(
  method: string,
  call: (signal: AbortSignal) => unknown,
): Promise<void> {
  const signal = AbortSignal.abort(new Error('the run is stopping'))
  let timer: NodeJS.Timeout | undefined
  const hung = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, ABORT_MS, true)
  })
  const ended = Promise.allSettled([(async () => call(signal))()]).then(() => false)
  const ignored = await Promise.race([hung, ended]).finally(() => clearTimeout(timer))
  assert.ok(!ignored, `${method} must end when its signal is aborted`)
}
