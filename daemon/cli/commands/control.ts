import { validateJobs } from '../../definitions/resolve-job.ts'
import { count, counted } from '../../format.ts'
import type { Command } from '../../jobs/states.ts'
import { exitCodeFor, follow, followRun } from '../follow.ts'
import { type CommonFlags, withSession } from '../session.ts'
import { note, print, printable, printJson } from '../terminal.ts'
import { modeOf, type RunFlags } from './run.ts'

export interface ControlFlags extends RunFlags {
  runId?: string
  wait?: boolean
  keepDocuments?: boolean
  output?: string
}

export interface AcceptFlags extends CommonFlags {
  code?: number
  prefix?: string
  undo?: boolean
}

const done: Record<Exclude<Command, 'delete'>, string> = {
  start: 'started',
  restart: 'restarted',
  pause: 'paused',
  resume: 'resumed',
  abort: 'aborted',
  redeliver: 'writing every document again',
  'reset-cursor': 'its next run lists everything',
  'approve-deletions': 'approved',
}

/** With no daemon to leave it to, a command that sets a run going carries that run out. */
export function control(
  command: Exclude<Command, 'delete'>,
  name: string,
  flags: ControlFlags,
): Promise<number> {
  return withSession(flags, { command: `job ${command}`, store: 'change' }, async (session) => {
    const { call, local, attended } = session
    const starts = command === 'start' || command === 'restart'
    if (local && !attended && starts) await validateJobs([name], local.definitions, local)
    const reply = starts
      ? await call(command, { name, mode: modeOf(flags), runId: flags.runId })
      : await call(command, { name })

    const runId =
      'runId' in reply
        ? reply.runId
        : command === 'resume' && 'run' in reply
          ? reply.run?.runId
          : undefined
    if (runId && (!attended || flags.wait)) {
      return exitCodeFor([await followRun(session, name, runId, flags)])
    }
    const approved = 'approved' in reply ? ` ${count(reply.approved)} held` : ''
    if (flags.json) printJson(reply)
    else print(`${name}: ${done[command]}${approved}${runId ? ` (run ${printable(runId)})` : ''}`)
    return 0
  })
}

export function deleteJob(name: string, flags: ControlFlags): Promise<number> {
  return withSession(flags, { command: 'job delete', store: 'change' }, async (session) => {
    const { keepDocuments, output } = flags
    const reply = await session.call('deleteJob', { name, keepDocuments, output })
    if (output !== undefined) {
      if (flags.json) printJson(reply)
      else print(printable(`${name}: ${output} is ${keepDocuments ? 'forgotten' : 'cleared'}`))
      return 0
    }
    const waits = !session.attended || flags.wait
    const left = waits ? await follow(session, name) : undefined
    const state = waits && !left ? 'deleted' : reply.state
    if (flags.json) printJson({ name, state })
    else print(`${name}: ${state}`)
    if (!left) return 0
    note(printable(`Its documents are not all removed yet: ${left.reason ?? 'interrupted'}`))
    note(`Try again, or give up on them with: trawld job delete ${name} --keep-documents`)
    return 1
  })
}

export function acceptFailures(name: string, ids: string[], flags: AcceptFlags): Promise<number> {
  const { code, prefix, undo } = flags
  return withSession(
    flags,
    { command: 'job accept-failures', store: 'change' },
    async ({ call }) => {
      const input = { name, ids: ids.length > 0 ? ids : undefined, code, prefix, undo }
      const reply = await call('acceptFailures', input)
      if (flags.json) printJson(reply)
      else print(`${name}: ${counted(reply.count, 'failure')} ${undo ? 'no longer ' : ''}accepted`)
      return 0
    },
  )
}

export function moveJob(name: string, flags: ControlFlags): Promise<number> {
  return withSession(flags, { command: 'job move', store: 'change' }, async ({ call }) => {
    const job = await call('move', { name })
    if (flags.json) printJson(job)
    else print(`${name}: moved here; its next run fills any output that is missing`)
    return 0
  })
}
