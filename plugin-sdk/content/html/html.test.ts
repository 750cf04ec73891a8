import fc from 'fast-check'
import { Parser } from 'htmlparser2'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { decodeText } from '../decode.ts'
import { htmlOptions, readHtml } from './read.ts'

const textOf = (html: string, options = {}) => readHtml(html, options).text

describe('text', () => {
  test('keeps headings, paragraphs, lists, tables and code apart', () => {
    const html = `<h1>Title<a class="headerlink" href="#t">¶</a></h1><p>One
      <b>bo</b>ld&nbsp;&amp; more<br>next<p>Two<ul><li><p>first</p><li>second</ul>
      <table><tr><th>a<th>b<tr><td><p>1</p><td>2</table><pre>\n# comment\n  x &lt; y\n</pre>`
    expect(textOf(html).split('\n\n')).toEqual([
      '# Title',
      'One bold & more\nnext',
      'Two',
      '- first\n- second',
      '| a | b |\n| --- | --- |\n| 1 | 2 |',
      '```\n# comment\n  x < y\n```',
    ])
  })

  test.each([
    ['<header>Us</header><main>Kept<nav>Menu</nav></main><aside>Ad</aside>', 'Kept'],
    ['<div>Us</div><div role="main"><div>Kept here</div></div><div>Legal</div>', 'Kept here'],
    ['<nav>Menu</nav><div class="navheader">Up</div><p>Kept</p><footer>Legal</footer>', 'Kept'],
    ['<div><nav>Never closed</div>Kept', 'Kept'],
    ['<div class="navigation"><main>Kept</main>Menu</div>', 'Kept'],
    ['<main> </main><p>Kept', 'Kept'],
    ['<nav>Kept</nav>', 'Kept'],
    ['<article>Kept<footer>too</footer></article>', 'Kept\n\ntoo'],
    ['<header>Kept</header><aside class=note>too</aside>', 'Kept\n\ntoo'],
    ['<script>a<b</script><style>p{}</style><svg><title>i</title></svg><!-- <p>x -->Kept', 'Kept'],
    ['<script src="x.js"/><svg/>Kept', 'Kept'],
    ['<div><svg><path></div>Kept', 'Kept'],
    ['<table><tr><td><p>a</p><p>b</p><tr><td>c<tr><td>d</table>', 'a\n\nb\n\nc\n\nd'],
    ['<h2>Kept</h3>too', '## Kept\n\ntoo'],
    ['2<sup>63</sup>-1, 2<sup>n</sup>, 1<sup>st</sup>', '2^63-1, 2^n, 1st'],
    ['<ul><li>a<ul><li>b<ol><li>c</ol></ul><li>d</ul>e', '- a\n  - b\n    1. c\n- d\n\ne'],
    ['1 < 2 <3 <', '1 < 2 <3 <'],
  ])('of %s', (html, expected) => expect(textOf(html)).toBe(expected))

  test.each(['<p>a', '<div>'])('is refused for %j repeated over a million times', (piece) => {
    expect(() => textOf(piece.repeat(1_000_001))).toThrow('over a million')
  })

  test.each(['<div>', '<a ', '<!--', '</p>', '<a b="', '&amp', ' ', '<li> ', '<pre>\n\n', '<td>x'])(
    'survives %j repeated 100,000 times',
    (piece) => expect(textOf(`<p>start</p>${piece.repeat(100_000)}`)).toMatch(/^start/),
  )
})

test('reads metadata and links from the whole page', () => {
  const page = readHtml(`<HTML LANG=fr><title> A &amp; <b> </title><base href='/b/'>
    <meta name=description content="About"><meta name=ROBOTS content="NoIndex, follow">
    <meta http-equiv=refresh content="0; URL='/next'"><link rel=canonical href=/c>
    <nav><A HREF="?a=1&amp;p=2&copy=3#x">n</A></nav><a href="#top">t</a><a rel=nofollow href=no>x</a>
    <h2>Part</h2><iframe src=frame></iframe><frame src=old>`)
  expect(page).toMatchObject({
    title: 'A & <b>',
    base: '/b/',
    canonical: '/c',
    refresh: { url: '/next', seconds: 0 },
    robots: ['noindex', 'follow'],
    links: ['?a=1&p=2&copy=3', 'frame', 'old'],
    fields: { language: 'fr', description: 'About', headings: ['Part'] },
  })
})

test('finds the links and words that a general parser does', () => {
  const pieces = [
    ...['<p>', '</p>', '<DIV class=x>', '</div >', '<br/>', '<b title=">">', '</b>', '<!-- c -->'],
    ...['<a href=u/>', '<a  href = "v&amp;w">', "<a x href='y' href=z>", '</a>', '<!DOCTYPE x>'],
    ...[
      '<script>1<p>2</script>',
      '<?pi?>',
      'word',
      ' ',
      '&lt;',
      '&#xe9; ',
      '< ',
      '>',
      '"',
      '<!-->',
    ],
  ]
  const pages = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((all) => all.join(''))
  const agrees = (html: string) => {
    const links = new Set<string>()
    let text = ''
    new Parser({
      onopentag: (_, { href }) => href && links.add(href),
      ontext: (piece) => {
        text += piece
      },
    }).end(html)
    const page = readHtml(html)
    expect(page.links).toEqual([...links])
    expect(page.text.replace(/\s/g, '')).toBe(text.replaceAll('1<p>2', '').replace(/\s/g, ''))
  }
  fc.assert(fc.property(pages, agrees), { seed: 1, numRuns: 500 })
})

describe('selectors', () => {
  const html = `<meta name=tag content=a><meta name=tag content=b><nav><a href=x>Menu</a></nav>
    <div id=post><h1>Post</h1><p class=by>Ann</p><p>Body &lt;b&gt;<i class=ad>Buy</i></div><p>Rest`

  test('keep, drop and lift, and leave the links alone', () => {
    const fields = { by: '.by', tags: 'meta[name=tag]', none: '.missing' }
    const page = readHtml(html, { keep: ['#post', '#post p'], drop: ['.ad', '.by'], fields })
    expect(page.text).toBe('# Post\n\nBody <b>')
    expect(page.fields).toEqual({ headings: ['Post'], by: 'Ann', tags: ['a', 'b'] })
    expect(page.links).toEqual(['x'])
  })

  test('that keep nothing fall back to the main content', () => {
    expect(textOf(html, { keep: ['.missing'] })).toBe(textOf(html))
  })

  test('are refused when malformed, as are pages too deep for them', () => {
    expect(() => z.object(htmlOptions).parse({ drop: ['p['] })).toThrow('not a CSS selector')
    expect(() => textOf('<div>'.repeat(5000), { drop: ['p'] })).toThrow('nested over 512 deep')
  })
})

test.each([
  ['UTF-8', Buffer.from('é€')],
  ['UTF-8 with a BOM', Buffer.from('\ufeffé€')],
  ['UTF-16 with a BOM', Buffer.from('\ufeffé€', 'utf16le')],
  ['windows-1252', Buffer.from([0xe9, 0x80])],
])('%s gives the same text', (_, bytes) => {
  expect(decodeText(bytes, 'no-such-charset')).toBe('é€')
  expect(readHtml(bytes).text).toBe('é€')
})
