import { expect, test } from 'vitest'
import { parseExactJson } from './json.ts'

test.each([
  ['[1234567890123456789, -9007199254740993]', ['1234567890123456789', '-9007199254740993']],
  ['[9007199254740991, 0.30000000000000004, 1.50, 1e3]', [9007199254740991, 0.1 + 0.2, 1.5, 1000]],
  ['[0.12345678901234567891]', ['0.12345678901234567891']],
  ['[1e400, 1e-400, 0e400]', ['1e400', '1e-400', 0]],
  [String.raw`{"a\"1234567890123456789\\": true}`, { 'a"1234567890123456789\\': true }],
])('parseExactJson reads %s', (text, value) => {
  expect(parseExactJson(text)).toEqual(value)
})

test('parseExactJson refuses what JSON.parse does', () => {
  expect(() => parseExactJson('{1234567890123456789: 1}')).toThrow()
})
