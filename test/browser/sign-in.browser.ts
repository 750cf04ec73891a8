import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { jobOver, json, script, serve, shell } from './apps.ts'

const fields =
  '<input id="who" name="who"><input id="pw" name="pw" type="password"><button>Enter</button>'

/** Sends the form by script, and keeps the token as `keep` does. */
const handler = (
  keep: string,
  api = '',
) => `document.forms[0].addEventListener('submit', async (event) => {
  event.preventDefault()
  const body = who.value + ':' + pw.value
  const { token } = await (await fetch('${api}/session', { method: 'POST', body })).json()
  if (token) { ${keep}; location = '/' }
})`
const drawn = (code: string) => shell(`root.innerHTML = '<form>${fields}</form>'; ${code}`)
const served = (attributes: string) =>
  `<form ${attributes}>${fields}</form><script src="/form.js"></script>`

interface App {
  form(code: string): string
  keep?: string
  token?: string
  refusal?: number
}

/** An application whose data wants the current token, in a cookie or a header. */
async function guardedApp({ form, keep = '', token = `''`, refusal = 401 }: App) {
  const state = { posts: 0, token: '' }
  const site = await serve({
    '/login': form(handler(keep)),
    '/form.js': script(handler(keep)),
    '/refuses': 405,
    '/session': async (request, response) => {
      state.posts++
      if ((await text(request)) !== 'ann:s3cret') return json({}, {}, refusal)(request, response)
      state.token = `t${state.posts}`
      const headers = keep ? {} : { 'set-cookie': `sid=${state.token}; HttpOnly` }
      json({ token: state.token }, headers)(request, response)
    },
    '/data': (request, response) => {
      const { authorization, cookie } = request.headers
      const isIn = authorization === `Bearer ${state.token}` || cookie === `sid=${state.token}`
      json('Private', {}, isIn ? 200 : 401)(request, response)
    },
    '*': shell(`const headers = { authorization: 'Bearer ' + ${token} }
      get('/data', { headers }).then((text) => show(text + location.pathname, '/a'), () => show('Who are you?'))`),
  })
  return { site, state, form: { url: `${site.origin}/login`, username: 'ann', password: 's3cret' } }
}

const apps: Record<string, App> = {
  'a drawn form and a cookie': { form: drawn },
  'a drawn form and localStorage': {
    form: drawn,
    keep: 'localStorage.t = token',
    token: 'localStorage.t',
  },
  'a served form and sessionStorage': {
    form: () => served(''),
    keep: 'sessionStorage.t = token',
    token: 'sessionStorage.t',
    refusal: 200,
  },
  'a form that cannot be posted, and a cookie set by script': {
    form: () => served('method="post" action="/refuses"'),
    keep: `document.cookie = 't=' + token`,
    token: 'document.cookie.slice(2)',
  },
}

describe.each(Object.entries(apps))('with %s', (_, app) => {
  test('one session serves every run, and is renewed when it lapses', async () => {
    const { site, state, form } = await guardedApp(app)
    const { run, texts } = await jobOver(site.origin, { form })
    expect(await run()).toMatchObject({ result: 'succeeded' })
    await run()
    expect(state.posts).toBe(1)
    state.token = 'lapsed'
    expect(await run()).toMatchObject({ result: 'succeeded' })
    expect(state.posts).toBe(2)
    expect(texts()).toEqual({ '/': 'Private/', '/a': 'Private/a' })
  })

  test('a refused password stops the run after one try', async () => {
    const { site, state, form } = await guardedApp(app)
    const { run } = await jobOver(site.origin, { form: { ...form, password: 'wr0ng' } })
    const { error } = await run()
    expect(error).toContain('check the user name and password')
    expect(error).not.toContain('wr0ng')
    expect(state.posts).toBe(1)
  })
})

test('the password does not go to an origin that only scripts may come from', async () => {
  const other = await serve()
  const { site, form } = await guardedApp({ form: () => drawn(handler('', other.origin)) })
  const { run } = await jobOver(site.origin, { form, renderOrigins: [other.origin] })
  expect((await run()).error).toContain(`add ${other.origin} to credentialOrigins`)
  expect(other.requests).toEqual([])
})

test('other fields are set by name, in a form with no form element', async () => {
  const markup = `<select name="realm"><option>a<option>b</select><input><input type="password"><button>Sign in</button>`
  const site = await serve({
    '/login': shell(`root.innerHTML = '${markup}'
      root.lastChild.onclick = () => { location = '/in?' + [...root.children].map((it) => it.value) }`),
    '*': 'Welcome',
  })
  const form = {
    url: `${site.origin}/login`,
    username: 'ann',
    password: 'pw',
    fields: { realm: 'b' },
  }
  expect(await (await jobOver(site.origin, { form })).run()).toMatchObject({ result: 'succeeded' })
  expect(site.paths()).toContain('/in?b,ann,pw,')
})
