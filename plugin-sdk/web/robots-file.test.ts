import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { parseRobots } from './robots-file.ts'

const forbids = (file: string, path: string) =>
  parseRobots(Buffer.from(file), 'trawld/1.0').forbids(new URL(path, 'http://site.test'))

test.each([
  ['Disallow: /a\nAllow: /a/b', '/a/c', 'Disallow: /a'],
  ['Disallow: /a\nAllow: /a/b', '/a/b', undefined],
  ['Disallow: /*.pdf$', '/a.pdf.pdf', 'Disallow: /*.pdf$'],
  ['Disallow: /a$', '/a/a', undefined],
  ['Disallow: /é', '/%c3%a9', 'Disallow: /%C3%A9'],
  ['Disallow: /%7Ejo', '/~jo', 'Disallow: /~jo'],
  ['Disallow: /a?to=https://b', '/a?to=https%3A%2F%2Fb', 'Disallow: /a?to=https%3A%2F%2Fb'],
  ['Disallow: /*?to=%2Fb', '/a?to=/b', 'Disallow: /*?to=%2Fb'],
  ['Disallow: /a%2Fb', '/a/b', undefined],
  ['Disallow: /', '/robots.txt', undefined],
  ['Disallow: /a%2A', '/a*', 'Disallow: /a%2A'],
  ['Disallow: /\nUser-agent: TRAWLD/2\nDisallow: /x', '/a', undefined],
  [`Disallow: /${'*a'.repeat(200)}b`, `/${'a'.repeat(2000)}`, undefined],
])('rule %#', (rules, path, expected) => {
  expect(forbids(`User-agent: *\n${rules}`, path)).toBe(expected)
})

test("another crawler's delay does not apply", () => {
  const file = Buffer.from('User-agent: *\nCrawl-delay: 2\n\nUser-agent: other\nCrawl-delay: 60')
  expect(parseRobots(file, 'trawld').crawlDelay).toBe(2)
})

const suite = new URL('../../../../shared/data/robots.json', import.meta.url)

test("Google's specification suite holds, but for the README's three exceptions", ({ skip }) => {
  skip(!existsSync(suite), 'needs ../shared/data/robots.json')
  const differing: string[] = []
  for (const { robotsBase64, expectations } of JSON.parse(readFileSync(suite, 'utf8'))) {
    for (const { url, agent, allowed } of expectations) {
      const file = parseRobots(Buffer.from(robotsBase64, 'base64'), agent)
      if (!file.forbids(new URL(url)) !== allowed) differing.push(url.split('/').at(-1))
    }
  }
  expect(differing).toEqual(['ツ', 'ツ', 'baz'])
})
