import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readHtml } from '../index.ts'

const textOf = (html: string, options = {}) => readHtml(html, options).text
const spansOf = (html: string, options = {}) => {
  const { text, blocks } = readHtml(html, options)
  return blocks.map(({ start, end, ...rest }) => ({ ...rest, text: text.slice(start, end) }))
}

describe('a table', () => {
  const rowsOf = (rows: string) => {
    const lines = textOf(`<table>${rows}</table>`).split('\n')
    return lines.filter((line) => !line.includes('---')).map((line) => line.slice(2, -2))
  }
  const head = '<tr><th>Clinic<th>Monday<th>Friday'

  test.each([
    ['empty cells', '<tr><td>Ears<td><td>14-17', ['Ears |  | 14-17']],
    [
      'blocks that are never closed',
      '<tr><td><div>Ears<td><div>1<td><div>2<tr><td>Eyes<td>3<td>4',
      ['Ears | 1 | 2', 'Eyes | 3 | 4'],
    ],
    ['a cell inside a cell', '<tr><td>a<div role=cell>b</div><td>1<td>2', ['a b | 1 | 2']],
    [
      'a hidden table inside a cell',
      '<tr><td>a<template><table><tr><td>x</table></template><td>1<td>2',
      ['a | 1 | 2'],
    ],
    ['a short row', '<tr><td>Ears', ['Ears |  | ']],
    ['a column span', '<tr><td colspan=2>Shut<td>9', ['Shut | Shut | 9']],
    ['a subheading', '<tr><td colspan=3>Summer', ['Summer |  | ']],
    [
      'a row span',
      '<tr><td rowspan=2>Ears<td>1<td>2<tr><td>3<td>4',
      ['Ears | 1 | 2', 'Ears | 3 | 4'],
    ],
    ['both spans', '<tr><td>a<td rowspan=0 colspan=2>x<tr><td>b', ['a | x | x', 'b | x | x']],
    ['a span past its group', '<tbody><tr><td rowspan=9>a<tbody><tr><td>b', ['a |  | ', 'b |  | ']],
    [
      'a bar and two lines',
      '<tr><td>a|b<td><p>c<p>d<td><ul><li>e<li>f</ul>',
      ['a\\|b | c d | e; f'],
    ],
    ['code', '<tr><td>a<td><pre>b\nc</pre><td>d', ['a | b<br>c | d']],
    ['a hidden cell', '<tr><td>a<td hidden>b<td>c', ['a | b | c']],
  ])('keeps its columns with %s', (_, rows, expected) => {
    expect(rowsOf(head + rows)).toEqual(['Clinic | Monday | Friday', ...expected])
  })

  test('has its caption above it, and may be made of roles', () => {
    const row = (...cells) =>
      `<div role=row>${cells.map((it) => `<div role=cell>${it}</div>`).join('')}</div>`
    expect(textOf(`<table><caption>Hours</caption>${head}</table>`)).toMatch(/^Hours\n\n\| Clinic/)
    expect(textOf(`<div role=table>${row('a', 'b')}${row('', 'c')}</div>`)).toBe(
      '| a | b |\n| --- | --- |\n|  | c |',
    )
  })

  test('that lays out a page is prose, and one of data inside it is still a table', () => {
    const html = `<table><tr><td>Left<td><h2>Hours</h2><table>${head}</table><tr><td>End<td></table>`
    expect(spansOf(html).map(({ type }) => type)).toEqual([
      'paragraph',
      'heading',
      'table',
      'paragraph',
    ])
  })

  test('whose spans ask for billions of cells is refused', () => {
    const wide = '<td colspan=1000 rowspan=0>x'.repeat(100)
    expect(() => textOf(`<table><tr>${wide}${'<tr><th>y'.repeat(1000)}</table>`)).toThrow(
      'table cells',
    )
  })
})

test.each([
  [
    '<pre data-language=sh><code><div><div>a</div></div><div><div>\n</div></div><div>b</div></code></pre>',
    'sh\na\n\nb',
  ],
  ['<pre><code class="hljs language-c++"><div>a</div>\n<div>  b</div></code></pre>', 'c++\na\n  b'],
  [
    '<pre><span class=line>a</span><span class=line>b</span>\n<span class=line>c</span></pre>',
    '\na\nb\nc',
  ],
  ['<pre><span class=token-line>a<br></span><span class=token-line>b<br></span></pre>', '\na\nb'],
  [
    '<div class=highlight-python><div><pre><span class=linenos>1</span>a<button>Copy</button></pre></div></div>',
    'python\na',
  ],
  ['<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>', '\na\nb'],
])('code keeps its lines and language in %s', (html, expected) => {
  expect(textOf(html)).toBe(`\`\`\`${expected}\n\`\`\``)
})

test.each([
  ['<pre>```\na\n````</pre>', '`````\n```\na\n````\n`````'],
  ['<p># of items<p>```', '\\# of items\n\n\\```'],
  ['<ol start=9><li>a<li><p>b<p>c<ul><li>d</ul></ol>', '9. a\n10. b\n\n    c\n    - d'],
  ['<ul><li><h2>Post</h2><p>Text</ul>', '## Post\n\nText'],
  ['<h2><a class=header-anchor href=#a><span>Warp</span></a></h2>', '## Warp'],
  [
    '<h2><a class=header-anchor href=#a>#</a> Warp</h2><h2>C# <a href=#b>§</a></h2>',
    '## Warp\n\n## C#',
  ],
  ['<blockquote>Said</blockquote>', '> Said'],
  ['<div class=note><h3>Note</h3><p>Mind</div>', 'Note\n\nMind'],
  ['<div class="alert alert-warning"><div><h4>Warning</h4></div>Hot</div>', 'Warning\n\nHot'],
  ['<aside role=note><h5>Tip</h5>Oil it</aside><h2>Notes</h2>', 'Tip\n\nOil it\n\n## Notes'],
  ['Half is <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>.', 'Half is $\\frac{1}{2}$.'],
  [
    '<math><semantics><mi>x</mi><annotation encoding=application/x-tex>\\chi</annotation></semantics></math><span class=katex-html>x</span>',
    '$\\chi$',
  ],
])('%s is written as Markdown', (html, expected) => expect(textOf(html)).toBe(expected))

describe('blocks', () => {
  const html = `<section id=top><h1>Looms</h1><p>See  <a href="../a (b).html"> the\n[big] map </a>, or
    <a href="javascript:x()">this</a>.<h2 id=own><a name=inner></a>Warp</h2>
    <a name=old></a><h2>Weft</h2><ul><li>One</ul><pre class=lang-js>x</pre>`

  test('have types, anchors and link targets', () => {
    expect(spansOf(html)).toEqual([
      { type: 'heading', level: 1, anchor: 'top', text: '# Looms' },
      { type: 'paragraph', text: 'See the [big] map , or this.' },
      { type: 'link', href: '../a (b).html', text: 'the [big] map' },
      { type: 'link', href: 'javascript:x()', text: 'this' },
      { type: 'heading', level: 2, anchor: 'own', text: '## Warp' },
      { type: 'heading', level: 2, anchor: 'old', text: '## Weft' },
      { type: 'item', text: '- One' },
      { type: 'code', language: 'js', text: '```js\nx\n```' },
    ])
  })

  test('of links go into the text on request, and no script does', () => {
    const options = { inlineLinks: true, url: 'https://example.org/x/y/' }
    const link = '[the \\[big\\] map](https://example.org/x/a%20%28b%29.html)'
    expect(textOf(html, options)).toContain(`See ${link} , or this.`)
    expect(spansOf(html, options)[2]).toMatchObject({ type: 'link', text: link })
    expect(textOf('<base href=/b/><a href=c>d</a>', options)).toBe('[d](https://example.org/b/c)')
    expect(textOf('<a href=c>d</a>', { inlineLinks: true })).toBe('[d](c)')
  })

  test('cover the text in order, whatever the markup', () => {
    const tags =
      'p div ul li table tr td th pre h2 b span x-y button main aside details noscript'.split(' ')
    const pieces = [
      ...tags.flatMap((tag) => [`<${tag}>`, `</${tag}>`]),
      ...['<a href=u>', '</a>', '<br>', '<td rowspan=2 colspan=2>', '<div hidden>', '<x-y hidden>'],
      ...['<div class=sidebar>', '<span hidden>', 'word', 'two words', 'a|b', ' ', '\n'],
    ]
    const pages = fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' })
    const isCovered = (all: string[]) => {
      const { text, blocks } = readHtml(all.join(''))
      let end = 0
      for (const block of blocks) {
        const span = text.slice(block.start, block.end)
        if (block.type === 'link') {
          expect(span).toMatch(/^(?:word|two|a)/)
          expect(block.end).toBeLessThanOrEqual(end)
          continue
        }
        expect(text.slice(end, block.start)).toMatch(/^\n{0,2}$/)
        end = block.end
      }
      expect(end).toBe(text.length)
    }
    fc.assert(fc.property(pages, isCovered), { seed: 1, numRuns: 2000 })
  })
})

test.each([
  [
    `<meta property=article:published_time content="2026-03-01T10:00:00+01:00"><meta name=author content=Ada>
     <meta property=article:modified_time content="2026-03-02 08:00:00">`,
    { author: 'Ada', published: '2026-03-01T09:00:00.000Z', modified: '2026-03-02T08:00:00.000Z' },
  ],
  [
    `<script type=application/ld+json>{"@graph":[{"@type":"Article","author":[{"@id":"#a"},{"name":"Bo & Co"}],
     "datePublished":"2026-03-01"},{"@id":"#a","name":"Ada"}]}</script>`,
    { author: 'Ada, Bo & Co', published: '2026-03-01T00:00:00.000Z' },
  ],
  [
    '<meta name=citation_author content=Ada><meta name=citation_author content=Bo><time pubdate datetime=2026-03-01>',
    { author: 'Ada; Bo', published: '2026-03-01T00:00:00.000Z' },
  ],
  [
    '<meta name=date content="03/01/2026 10:00"><meta property=article:author content=https://example.org/a>',
    {},
  ],
  [
    '<script type=application/ld+json>[null,{"author":[[]],"datePublished":7,"mainEntity":1,"@type":{"toString":1}}]</script>',
    {},
  ],
])('dates and authors are read from %s', (html, expected) => {
  const { fields, modified } = readHtml(html)
  expect({ ...fields, modified }).toEqual(expected)
})

test('embedded files are links', () => {
  expect(readHtml('<embed src=a.pdf#page=2><object data=b.pdf></object>').links).toEqual([
    'a.pdf',
    'b.pdf',
  ])
})

test.each([
  ['a comment', '<mfrac><!-- half --><mn>1</mn><mn>2</mn></mfrac>', '$\\frac{1}{2}$'],
  ['a missing part', '<msup><mi>x</mi></msup>', '$x^{}$'],
])('a formula may have %s', (_, mathml, tex) => {
  expect(textOf(`<p><math>${mathml}</math></p>`)).toBe(tex)
})
