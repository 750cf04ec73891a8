import { type Handler, send } from '../../plugins/repository/web/test/site.ts'

export { crawl, jobOver } from '../../plugins/repository/web/test/crawl.ts'
export { page, redirect, send, serve } from '../../plugins/repository/web/test/site.ts'

/** A text that is too long to be taken for a placeholder. */
export const prose = (subject: string) =>
  `${subject}.${' This is a sentence of the page itself.'.repeat(6)}`

export const json = (value: unknown, headers = {}, status = 200) =>
  send(JSON.stringify(value), { 'content-type': 'application/json', ...headers }, status)

export const script = (code: string) => send(code, { 'content-type': 'text/javascript' })

/** A handler that never answers. */
export const hang: Handler = () => {}

/** A page that is empty until `code` calls `show`, with a text and any links. */
export const shell = (code: string, markup = '') => `<!doctype html><title>App</title>
  <noscript>You need to enable JavaScript to run this app.</noscript><main id="root"></main>${markup}
  <script>
    const get = async (url, init) => {
      const response = await fetch(url, init)
      if (!response.ok) throw new Error(response.status)
      return response.json()
    }
    const show = (text, ...links) => {
      const anchors = links.map((href) => '<a href="' + href + '">link</a>').join('')
      root.innerHTML = '<p>' + text + '</p><nav>' + anchors + '</nav>'
    }
  </script><script type="module">${code}</script>`

/** A shell that shows the text at `url`, or else an error. */
export const fetching = (url: string) =>
  shell(`show('Loading…'); get('${url}').then(show, () => show('Something went wrong'))`)

/** A shell that shows this text. */
export const showing = (text: string, code = '') => shell(`show('${text}'); ${code}`)
