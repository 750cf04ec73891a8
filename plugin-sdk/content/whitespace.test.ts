import { expect, test } from 'vitest'
import { collapseSpaces, unifyLineEnds } from './whitespace.ts'

test.each([0, 1, 2, 3, 4, 5, 6, 7])('long text is replaced as a whole, at offset %i', (offset) => {
  const text = `${'x'.repeat(offset)}${'a \r\n  b\r'.repeat(40_000)}z`
  expect(unifyLineEnds(text) === text.replace(/\r\n?/g, '\n')).toBe(true)
  expect(collapseSpaces(text) === text.replace(/\s+/g, ' ')).toBe(true)
})
