import { describe, expect, test } from 'vitest'
import { readHtml } from '../../index.ts'

// Every piece of content has a mark such as K1, and every piece of clutter has X.

const sentences = {
  en: 'The ferry leaves the north pier at seven, and in winter it calls at both islands on the way.',
  de: 'Die Fähre verlässt um sieben den Nordkai und legt im Winter unterwegs an beiden Inseln an.',
  ru: 'Паром отходит от северного причала в семь, а зимой по пути заходит на оба острова.',
  ja: 'フェリーは七時に北の桟橋を出て、冬は途中で両方の島に寄ります。',
  ar: 'تغادر العبارة الرصيف الشمالي في السابعة، وفي الشتاء تتوقف عند الجزيرتين في الطريق.',
}

describe.each(Object.entries(sentences))('in %s', (language, sentence) => {
  let marks = 0
  const times = (count: number, make: (at: number) => string) =>
    Array.from({ length: count }, (_, at) => make(at)).join('')
  const label = (mark = `K${++marks}`) => `${sentence.slice(marks % 9, (marks % 9) + 14)} ${mark}`
  const prose = (count = 2) => `<p>${label()} ${sentence.repeat(count)}</p>`
  const links = (count: number) =>
    `<ul>${times(count, (at) => `<li><a href=/${at}>${label(`X${at}`)}</a></li>`)}</ul>`
  const teaser = (at: number) =>
    `<div class=card><img src=a.jpg><h3><a href=/${at}>${label(`X${at}`)}</a></h3><p>X ${sentence}</p></div>`
  const article = `<h1>${label()}</h1>${times(3, () => prose())}<h2>${label()}</h2>${prose(1)}
    <ul><li>${label()}<li>${label()}</ul><table><tr><th>${label()}<th>2026<tr><td>7:00<td>${label()}</table>
    <p>${label()}</p><figure><img src=a.jpg><figcaption>${label()}</figcaption></figure>${prose()}`
  const around = (content: string) => `<div class=site-header>${links(6)}</div>${content}
    <div class=sidebar><h3>${label('X')}</h3>${links(5)}</div>
    <div class=cookie-banner><p>X ${sentence}</p><button>X</button></div><div class=bottom>${links(4)}<p>© X</div>`

  const post = (at: number) => `<div class=post><div class=user><a href=/u>user${at}</a></div>
    <div class=post-body>${prose(1 + (at % 2))}</div></div>`
  const entry = (at: number) =>
    `<article><h2><a href=/${at}>${label()}</a></h2><img src=a.jpg>${prose(1)}</article>`
  const section = (id: string) =>
    `<div class=section id=${id}><h2>${id} ${label()}</h2>${prose()}<pre>${label()}</pre></div>`
  const pages = {
    'an article with no <main>': around(`<div class=story>${article}</div>`),
    'an article with no names': `<div>${links(8)}</div><div>${article}</div><div>${links(5)}</div>`,
    'an article with teasers and comments in <main>': around(`<main><article>${article}</article>
      <div class=related-posts><h2>${label('X')}</h2>${times(3, teaser)}</div>
      <div id=comments>${times(2, () => `<div class=comment><b>X</b><p>X ${sentence}</p></div>`)}</div></main>`),
    'an article beside a <main> with a card': around(
      `<main>${teaser(1).replaceAll('X', '')}</main><div>${article}</div>`,
    ),
    'a short notice': around(`<div id=content><h1>${label()}</h1>${prose(1)}</div>`),
    'a thread': around(`<div class=topic><h1>${label()}</h1>${times(5, post)}</div>`),
    'a listing': around(`<main><h1>${label()}</h1>${times(8, entry)}</main>`),
    'a product': around(`<main><div class=product><h1>${label()}</h1><p class=price>€40 K0</p>
      <div class=description>${prose()}<ul><li>${label()}<li>${label()}</ul></div></div>
      <div class=recommended>${times(4, teaser)}</div></main>`),
    'a manual with an abstract': around(`<main><section><h1>${label()}</h1>
      <aside><p>${label()}</p>${prose(1)}</aside>${times(6, () => prose())}</section></main>`),
    'a manual with sections named like clutter': around(
      `<div class=body><h1>${label()}</h1>${['usage', 'comments', 'cookies', 'sharing'].map(section).join('')}</div>`,
    ),
  }

  test.each(Object.entries(pages))('%s keeps its content and loses its clutter', (_, body) => {
    const { text } = readHtml(`<html lang=${language}>${body}`)
    expect(text.match(/K\d+/g)).toEqual(body.match(/K\d+/g))
    expect(text).not.toContain('X')
  })
})

const paragraph = `<p>${Array(4).fill(sentences.en).join(' ')}</p>`

test.each([
  `<p>Cookies</p><nav><a href=/>Home</a><h1>Ferries</h1>${paragraph}`,
  `<p>Cookies</p><div class=navigation><h1>Ferries</h1>${paragraph}</div>`,
  `<main><h3>Offer</h3>${paragraph.replaceAll('ferry', 'bus')}</main><article><h1>Ferries</h1><p>${sentences.en}</article>`,
  `<main><div class=card><h3>Offer</h3><p>Half price on Mondays.</div></main><h1>Ferries</h1><p>${sentences.en}`,
  `<h1>Ferries</h1><div class=row><p>${sentences.en}</div><main><a href=/x>More</a></main>`,
])('markup that misleads loses nothing: %#', (html) => {
  expect(readHtml(html).text).toContain(`# Ferries\n\n${sentences.en}`)
})
