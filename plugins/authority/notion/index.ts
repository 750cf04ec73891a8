import { type ApiJson, bearerToken, defineAuthority, PermanentError, z } from 'trawld/sdk'
import { webAddress } from 'trawld/sdk/http'

const NEEDS =
  'give the integration the capability "Read user information including email addresses"'
const listing = {
  query: { page_size: 100 },
  paging: { cursor: 'next_cursor', param: 'start_cursor' },
}

export default defineAuthority({
  name: 'notion',
  description: 'The members of a Notion workspace, by e-mail address',
  config: z.object({
    token: bearerToken().describe("An integration's token"),
    url: webAddress.default('https://api.notion.com').describe("The API's address"),
  }),
  create({ url, token }, { http }) {
    const api = http({ baseUrl: url, auth: { token }, headers: { 'notion-version': '2026-03-11' } })

    /** Notion lists members, but not guests. */
    async function* addresses(): AsyncGenerator<string> {
      let hasAny = false
      try {
        for await (const { results } of api.pages('v1/users', listing)) {
          for (const { person } of results as ApiJson[]) {
            if (!person?.email) continue
            hasAny = true
            yield person.email.toLowerCase()
          }
        }
      } catch (error) {
        throw Object(error).code === 403 ? new PermanentError(NEEDS) : error
      }
      if (!hasAny) throw new PermanentError(NEEDS)
    }

    return {
      async check() {
        await addresses().next()
      },
      async namesOf(user) {
        for await (const address of addresses()) {
          if (address === user.toLowerCase()) return ['notion:member', `notion:user:${address}`]
        }
        return []
      },
    }
  },
})
