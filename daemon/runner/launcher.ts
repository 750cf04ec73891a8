import type { PluginCode, ToRunner } from './protocol.ts'

export interface RunnerExit {
  /** What it was doing, and why it died. */
  reason: string
  /** It ended with the daemon that lent it, so no item is to blame. */
  withdrawn?: boolean
}

/** A runner, in a process of its own or on another daemon. */
export interface Runner {
  rpc: ToRunner
  ended: Promise<RunnerExit>
  kill(): void
}

export interface LaunchOptions {
  /** Stamped on what it prints. */
  job?: string
  /** How long it may spin before it is ended. */
  stallTimeout: number
  /** The code that it will load. It may be a runner that has loaded some of this, and nothing else. */
  codes: PluginCode[]
}

/** A daemon, as a place to start runners. */
export interface RunnerProvider {
  launch(options: LaunchOptions): Runner
}

export interface Launcher extends RunnerProvider {
  /** Told of each runner when it is given its work. */
  readonly listeners: Set<(runner: Runner, options: LaunchOptions) => void>
  /** How many are alive. */
  readonly runners: number
  killAll(): Promise<void>
  /** Ends a runner that has created no instance, or keeps it for a moment for the next `launch`. */
  recycle(runner: Runner, loaded: PluginCode[]): void
}
