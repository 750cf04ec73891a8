import { expect, test } from 'vitest'
import { chooseProxy } from './proxy.ts'

test.each([
  ['example.org', 'http://example.org', true],
  ['.Example.org', 'http://example.org', true],
  ['other.org, *.example.org', 'http://a.b.example.org', true],
  ['example.org', 'http://badexample.org', false],
  ['example.org:443', 'https://example.org', true],
  ['example.org:443', 'http://example.org', false],
  ['10.0.0.0/8', 'http://10.1.2.3', true],
  ['10.0.0.0/8', 'http://11.1.2.3', false],
  ['10.0.0.0/99', 'http://10.1.2.3', false],
  ['::1', 'http://[::1]:8080', true],
  ['[::1]:8080', 'http://[::1]:8080', true],
  ['fd00::/8', 'http://[fd00::5]', true],
  ['', 'http://example.org', false],
])('noProxy "%s" covers %s: %s', (noProxy, url, expected) => {
  expect(chooseProxy(new URL(url), { noProxy }).isExempt).toBe(expected)
})
