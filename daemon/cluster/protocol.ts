import type { TrawldEvent } from 'trawld/sdk'
import type { Problem } from '../config/problems.ts'
import type { ErrorType } from '../errors.ts'
import type { Message, Rpc } from '../runner/rpc.ts'

// Everything that crosses between daemons. None of it is content, and no job's options are in it.

/** One of the API's operations, with its input already checked. */
export interface Request {
  /** Its method and path. */
  route: string
  input: unknown
  /** The job whose leader must answer it. */
  job?: string
}

export type Answer =
  | { result: unknown }
  | { error: { type: ErrorType; message: string; problems?: Problem[] } }
  | { moved: true }

export interface RemoteRunnerRequest {
  runner: number
  job: string
  /** The lender's own copy of the job, and of its attachments, must have these hashes. */
  workHash: string
  attachmentsHash?: string
  stallTimeout: number
}

export interface PeerApi {
  /** The stored definitions or the placements have changed. */
  sync(): Promise<void>
  remoteEvent(event: TrawldEvent): void
  countRunners(): number

  perform(input: { ticket: number; request: Request }): Promise<Answer>
  emitted(input: { ticket: number; line: unknown }): void
  cancel(ticket: number): void

  lend(request: RemoteRunnerRequest): void
  toRunner(input: { runner: number; messages: Message[] }): void
  fromRunner(input: { runner: number; messages: Message[] }): void
  kill(runner: number): void
  ended(input: { runner: number; reason: string; withdrawn: boolean }): void
}

/** The way to one other daemon. */
export interface Peer {
  id: string
  rpc: Rpc<PeerApi, PeerApi>
  /** Aborts once either of the two has lost its lease. */
  broken: AbortSignal
}
