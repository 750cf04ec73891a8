import { expect, test } from 'vitest'
import { documentOf } from './thread.ts'

const textOf = (body: string) => documentOf({ __typename: 'Issue', repository: {}, body }, []).text

test.each([
  ['a fence that is left open', '```html\n<!-- kept -->', '```html\n<!-- kept -->\n```'],
  ['code in double backticks', 'Write ``<!-- ` -->`` there'],
  ['paragraphs after a stray opening', 'It breaks at <!-- always.\n\nSteps\n\nOpen --> Save'],
])('what only looks like an HTML comment is kept: %s', (_, body, text = body) => {
  expect(textOf(body)).toBe(text)
})

test('HTML comments are left out, within a line or over paragraphs', () => {
  expect(textOf('```a```\n<!-- hint -->\nb')).toBe('```a```\n\nb')
  expect(textOf('<!-- Say\n\nwhy -->\nIt `a` <!-- or\nnot -->`b`')).toBe('It `a` `b`')
})
