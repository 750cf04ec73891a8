// Runs the drop-ins' hooks on Node's loader thread, before Node 26.
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module'
import type { MessagePort } from 'node:worker_threads'
import { type DropIn, DropInFiles } from './drop-in-files.ts'
import { waitingMessages } from './waiting-messages.ts'

export interface HookData {
  /** Drop-ins come in by it, and the text of each file read from disk goes out. */
  port: MessagePort
  hostUrl: string
}

let port: MessagePort
let files: DropInFiles

export const initialize: InitializeHook<HookData> = (data) => {
  port = data.port
  files = new DropInFiles(data.hostUrl, (sources) => port.postMessage(sources))
}

export const resolve: ResolveHook = (specifier, context, next) => {
  for (const dropIn of waitingMessages<DropIn>(port)) files.add(dropIn)
  return files.resolve(specifier, context, next)
}

export const load: LoadHook = (url, context, next) => files.load(url, context, next)
