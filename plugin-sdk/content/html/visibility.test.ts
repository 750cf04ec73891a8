import { escapeAttribute } from 'entities/escape'
import { describe, expect, test } from 'vitest'
import { readHtml } from '../index.ts'

const textOf = (html: string) => readHtml(html).text
const intro = '<h1>Pool</h1><p>We are open on every day of the week.</p>'

test.each([
  '<div style="color:red; display : none">Secret</div>',
  '<p style="visibility: hidden">Secret',
  '<div hidden><div role=tabpanel hidden>Secret</div></div>',
  '<p>Swim <span style="display:none">Secret</span> here',
  '<p class="alert d-none">Secret',
  '<div class="w-full panel"><p class="hidden w-full">Secret</div>',
  '<span class=sr-only>Secret</span>',
  '<form><button>Send</button><div hidden>Secret</div></form>',
  '<h2>Prices</h2><div class=notice hidden>Secret</div><p>Two pounds',
  '<noscript><p>Secret: please enable JavaScript</noscript>',
  '<template><p>Secret</template>',
])('what no one sees is left out of %s', (html) => {
  expect(textOf(`<main>${intro}${html}</main>`)).toMatch(/^# Pool\n\nWe are open(?!.*Secret)/s)
})

test.each([
  '<div role=tablist><h4 role=tab>Towels</h4><div role=tabpanel hidden>Shown</div></div>',
  '<div class=accordion><div style="display:none">Shown</div></div>',
  '<p><a href="#a7">Towels</a> and robes<div id=a7 hidden>Shown</div>',
  '<p><button aria-controls="b1 b2">Towels</button> and robes<div id=b2 hidden>Shown</div>',
  '<p onclick="open(\'c\')">Towels</p><div id=c hidden>Shown</div>',
  '<div><div>Can I hire a towel?</div><div style="display:none">Shown</div></div>',
  '<div><h3>Towels</h3><div class=hidden>Shown</div></div>',
  '<details><summary>Towels</summary>Shown</details>',
  '<div hidden=until-found>Shown</div>',
  '<div class="hidden md:block">Shown</div>',
  '<p>Swim <span id=more style="display:none">Shown</span>',
  '<noscript><p>Shown</noscript>',
])('what a visitor can open is kept from %s', (html) => {
  expect(textOf(`<main>${intro}${html}</main>`)).toContain('Shown')
})

test('a page that hides all of itself until it has loaded is read', () => {
  expect(textOf(`<div style="visibility:hidden">${intro}</div>`)).toContain('We are open')
})

test("React's streamed segments take the place of their fallbacks", () => {
  const wait = (id: number, inner = '') =>
    `<!--$?--><template id="B:${id}"></template><p>Loading...${inner}</p><!--/$-->`
  const html = `<main>${wait(0, '<!--$--><i>soon</i><!--/$-->')}<p>End</p></main><footer>Legal</footer>
    <div hidden id="S:0"><div><h1>Ferries</h1><template id="P:1"></template></div>
    <table><tbody><tr><th>Pier</th><th>Time</th></tr>${wait(2)}</tbody></table></div>
    <table hidden><tbody id="S:2"><tr><td>North</td><td>7</td></tr></tbody></table>
    <div hidden id="S:1"><p>Daily</p></div><script>$RC("B:0","S:0")</script>`
  expect(textOf(html)).toBe(
    '# Ferries\n\nDaily\n\n| Pier | Time |\n| --- | --- |\n| North | 7 |\n\nEnd',
  )
})

describe('posts held as data', () => {
  const ld = (thing: object) =>
    `<script type="application/ld+json">${JSON.stringify(thing)}</script>`
  const body = 'The kiln stops heating halfway through a firing.'

  test('are read from Discourse, in an attribute or a script', () => {
    const posts = [{ username: 'ada', cooked: `<p>${body}</p>` }]
    const data = JSON.stringify({ site: '{}', topic_7: JSON.stringify({ post_stream: { posts } }) })
    const inScript = `<script type=application/json id=data-preloaded>${data}</script>`
    for (const html of [`<div hidden data-preloaded="${escapeAttribute(data)}"></div>`, inScript]) {
      expect(readHtml(`${html}<script src=a></script>`)).toMatchObject({
        text: `ada\n\n${body}`,
        isShell: false,
      })
    }
  })

  test('are read from JSON-LD, with their replies', () => {
    const comment = [{ '@type': 'Comment', author: { name: 'bo' }, text: 'Is 1 < 2?' }]
    const thread = ld({ '@type': 'DiscussionForumPosting', text: body, comment })
    expect(textOf(`<h1>Kiln</h1>${thread}`)).toBe(`# Kiln\n\n${body}\n\nbo\n\nIs 1 < 2?`)
  })

  test('complete a teaser, and do not repeat what the page shows', () => {
    const article = ld({
      '@type': 'Article',
      articleBody: `${body}\n${'A new coil cured it. '.repeat(5)}`,
    })
    expect(textOf(`<p>${body}</p>${article}`).match(/kiln|coil/g)).toHaveLength(6)
    expect(textOf(`<p>${body}</p>${ld({ articleBody: body })}`)).toBe(body)
  })
})

test.each([
  [true, '<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>'],
  [true, '<app-root>Loading…</app-root>'],
  [true, '<header><a href=/>Shop</a></header><main></main><footer>Legal</footer>'],
  [true, '<h1>Stock</h1><div id=list></div>'],
  [true, '<p>Orchard Ltd, since 1920</p><div id=list><p>Wird geladen...</p></div>'],
  [true, '<p>This site requires JavaScript.'],
  [true, ''],
  [false, '<h1>Setup</h1><p>Plug in the loom.'],
  [false, '<noscript>JavaScript is disabled</noscript><main><h1>Uses</h1>No usage</main>'],
  [false, `<p>${'A long article. '.repeat(20)}</p><div id=app></div>`],
  [false, '<h1>Dawn</h1><img src=dawn.jpg>'],
  [false, '<meta http-equiv=refresh content="0;url=/next">'],
])('being a shell is %s of %s', (expected, html) => {
  expect(readHtml(`${html}<script src=app.js></script>`).isShell).toBe(expected)
  expect(readHtml(html).isShell).toBe(false)
})
