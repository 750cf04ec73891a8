import { TrawldError } from '../errors.ts'

export const jobStates = [
  'idle',
  'queued',
  'running',
  'paused',
  'blocked',
  'retired',
  'deleting',
] as const
export type State = (typeof jobStates)[number]

/** The states as the table tells them apart. `resting` is a continuous or watched job between its runs. */
export type InternalState = State | 'resting' | 'failed' | 'blocked-run'

export const commands = [
  'start',
  'pause',
  'resume',
  'abort',
  'restart',
  'approve-deletions',
  'redeliver',
  'reset-cursor',
  'delete',
] as const
export type Command = (typeof commands)[number]

/**
 * What each command leads to, from each state that allows it. Without a command, `queued`
 * becomes `running` when a slot is free; `running` becomes `idle`, or `failed`, or `paused` when
 * its window closes; and a job is blocked for as long as a plugin of its is missing.
 */
export const commandTable: Record<InternalState, Partial<Record<Command, InternalState>>> = {
  idle: { start: 'queued', restart: 'queued', redeliver: 'queued', 'reset-cursor': 'idle' },
  resting: {
    start: 'queued',
    restart: 'queued',
    redeliver: 'queued',
    'reset-cursor': 'resting',
    pause: 'paused',
  },
  queued: { pause: 'paused', abort: 'idle', restart: 'queued' },
  running: { pause: 'paused', abort: 'idle', restart: 'queued' },
  paused: { pause: 'paused', resume: 'queued', abort: 'idle', restart: 'queued' },
  failed: {
    start: 'queued',
    resume: 'queued',
    abort: 'idle',
    restart: 'queued',
    redeliver: 'queued',
    'reset-cursor': 'failed',
  },
  blocked: { 'reset-cursor': 'blocked' },
  'blocked-run': { abort: 'blocked' },
  retired: {},
  deleting: {},
}

const shownAs: Partial<Record<InternalState, State>> = {
  resting: 'idle',
  failed: 'paused',
  'blocked-run': 'blocked',
}

export function stateOf(internalState: InternalState): State {
  return shownAs[internalState] ?? (internalState as State)
}

/** Any job can be deleted, and any that will run again can have its held deletions approved. */
export function allowedCommands(internalState: InternalState): Command[] {
  const isOver = internalState === 'deleting' || internalState === 'retired'
  const always: Command[] = isOver ? ['delete'] : ['approve-deletions', 'delete']
  return [...(Object.keys(commandTable[internalState]) as Command[]), ...always]
}

export function requireAllowed(
  job: string,
  internalState: InternalState,
  command: Command,
  why?: string,
): void {
  const allowed = allowedCommands(internalState)
  if (allowed.includes(command)) return
  const state = `${stateOf(internalState)}${why ? ` (${why})` : ''}`
  throw new TrawldError(
    'wrong_state',
    `cannot ${command} ${job}: it is ${state}; it allows ${allowed.join(', ')}`,
  )
}

/** The error of a run that gave way to one under the job's new definition. */
export const JOB_EDITED = 'the job was edited'
