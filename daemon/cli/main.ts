#!/usr/bin/env node
import { CommanderError } from 'commander'
import { createProgram } from './program.ts'

// A reader that has had enough, as `head` has, is no reason to abandon a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await createProgram().parseAsync()
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2
  } else {
    const { reportError } = await import('./report-error.ts')
    process.exitCode = reportError(error)
  }
}
