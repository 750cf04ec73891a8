import { type ApiJson, auth, defineRepository, secret, z } from 'trawld/sdk'

const listing = { paging: { cursor: 'next', param: 'page' }, expired: [410] }
const toItem = ({ id, revision, deleted }: ApiJson) => ({ id, version: revision, gone: deleted })

export default defineRepository({
  name: 'helpdesk',
  revision: 2,
  reportsDeletions: true,
  config: z.object({ baseUrl: z.url(), auth: auth(), hookSecret: secret(z.string()).optional() }),
  create({ baseUrl, auth, hookSecret }, { http }) {
    const api = http({ baseUrl, auth: { tokenUrl: 'token', authorizeUrl: 'authorize', ...auth } })
    return {
      check: () => api.get('changes'),
      async seed({ queue, cursor: since }) {
        let cursor: string | undefined
        for await (const page of api.pages('changes', { ...listing, query: { since } })) {
          cursor ??= page.now
          await queue.enqueue(page.tickets.map(toItem))
        }
        return { cursor }
      },
      async process({ id, data, declareAcl }, { queue }) {
        declareAcl(data?.acl) // Only an attachment has data: its name, and its ticket's `acl`.
        if (data) return { status: 'ok', document: { ...data, body: await api.blob(id) } }
        const ticket = await api.find(`tickets/${encodeURIComponent(id)}`)
        if (!ticket) return { status: 'gone' }
        const acl = [{ allow: [`team:${ticket.team}`] }]
        for (const file of ticket.attachments) {
          await queue.enqueue({ id: file.path, version: '1', data: { title: file.name, acl } })
        }
        return { status: 'ok', document: { title: ticket.subject, text: ticket.body, acl } }
      },
      receive(request) {
        request.checkSignature('x-signature', hookSecret)
        return [request.json().ticket]
      },
    }
  },
})
