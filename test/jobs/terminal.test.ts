import { expect, onTestFinished, test, vi } from 'vitest'
import { printTable } from '../../daemon/cli/terminal.ts'

test('a table may have more rows than a call may have arguments', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true)
  onTestFinished(() => write.mockRestore())
  printTable(['ID'], Array(200_000).fill(['row']))
  expect(write.mock.calls.join('').match(/row/g)).toHaveLength(200_000)
})
