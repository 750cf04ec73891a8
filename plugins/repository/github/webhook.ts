import type { HookRequest, Push } from 'trawld/sdk'

export function receive(request: HookRequest, hookSecret: string | undefined): Push {
  request.checkSignature('x-hub-signature-256', hookSecret)
  if (request.headers.get('x-github-event') === 'repository') return { run: true }
  const { issue, pull_request, discussion, changes } = request.json()
  const threads = [issue, pull_request, discussion, changes?.new_issue, changes?.new_discussion]
  return threads.flatMap((thread) => (thread?.node_id ? [`threads/${thread.node_id}`] : []))
}
