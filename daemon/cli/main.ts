#!/usr/bin/env node
import { CommanderError } from 'commander'
import { messageOf, TrawldError } from '../errors.ts'
import { createProgram } from './program.ts'
import { note, printableLines, styled } from './terminal.ts'

// A reader that has had enough, as `head` has, is no reason to abandon a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await createProgram().parseAsync()
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2
  } else {
    const { scrubber } = await import('./logging.ts')
    const isBug = error instanceof TypeError || error instanceof ReferenceError
    const message = isBug ? String(error.stack) : messageOf(error)
    const type = error instanceof TrawldError ? ` (${error.type})` : ''
    const text = printableLines(scrubber.scrub(message)) + styled('gray', type, process.stderr)
    note(`${styled('red', 'error:', process.stderr)} ${text}`)
    const isUsage =
      error instanceof TrawldError && (error.code === 'invalid' || error.code === 'not_found')
    process.exitCode = isUsage ? 2 : 1
  }
}
