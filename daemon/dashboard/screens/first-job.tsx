import { useAction } from '../action.ts'
import { type Reply, request } from '../api.ts'
import { Notice } from '../parts/basics.tsx'
import { Form } from '../parts/filters.tsx'
import { jobPath } from '../paths.ts'
import { go } from '../route.ts'

export function FirstJob() {
  const { busy, error, act } = useAction()
  const start = (body: object) =>
    act(async () => {
      const { name } = await request<Reply<'runSource'>>('POST', '/sources', { body })
      go(jobPath(name))
    })
  return (
    <section class="card welcome">
      <h2>What should trawld index?</h2>
      <p>
        Give a web address, or a folder on the daemon's machine. You can search it as soon as it
        starts.
      </p>
      <Form class="row" onValues={start}>
        <input
          name="source"
          aria-label="URL or folder"
          placeholder="https://example.org/docs/"
          required
        />
        <button type="submit" class="primary" aria-disabled={busy}>
          Start
        </button>
      </Form>
      <Notice>{error?.message}</Notice>
      <a href="#/new-job">Or choose a wiki, a drive, a database or another source</a>
    </section>
  )
}
