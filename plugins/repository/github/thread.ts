import type { ApiJson, Block, Document } from 'trawld/sdk'
import { fenceAfter, markdownBlocks, unifyLineEnds } from 'trawld/sdk/content'
import type { GithubClient } from 'trawld/sdk/github'
import * as queries from './queries.ts'

/** A fence that is left open runs to the end of the text. */
const FENCED_CODE = /^ *(?<fence>`{3,}(?!.*`)|~{3,}(?!~))[\s\S]*?(?:^ *\k<fence>|(?![\s\S]))/
const INLINE_CODE = /(?<!`)(?<ticks>`+)(?!`).*?(?<!`)\k<ticks>(?!`)/
/** Only a comment that starts its line can go on past a blank one. */
const COMMENT = /<!--(?<=^[ >]*<!--)[\s\S]*?-->|<!--(?:(?!\n *\n)[\s\S])*?-->/
/** Code is captured, to be kept. */
const CODE_OR_COMMENT = new RegExp(
  `(${FENCED_CODE.source}|${INLINE_CODE.source})|${COMMENT.source}`,
  'gm',
)

const loginOf = ({ author }: ApiJson): string => author?.login ?? 'ghost'

/** Without the hints that templates leave as HTML comments, and with no fence left open. */
function bodyOf(post: ApiJson): string {
  const text = unifyLineEnds(post.body).replace(CODE_OR_COMMENT, '$1').trim()
  let fence: string | undefined
  for (const line of text.split('\n')) fence = fenceAfter(line, fence)
  return fence ? `${text}\n${fence}` : text
}

/** Every post below a thread, a review or a comment. Each is followed by its own replies. */
export async function postsBelow(
  client: GithubClient,
  node: ApiJson,
  heartbeat: () => void,
): Promise<ApiJson[]> {
  const children = []
  for (const field of Object.keys(queries.LISTS[node.__typename] ?? {})) {
    const { nodes, pageInfo } = node[field]
    children.push(...nodes)
    if (!pageInfo.hasNextPage) continue
    const query = queries.morePosts(node.__typename, field)
    for await (const page of client.pages(query, { id: node.id, after: pageInfo.endCursor })) {
      children.push(...page)
      heartbeat()
    }
  }
  children.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt))
  const posts = []
  // A pending review is a draft, which only the token's owner can see.
  for (const child of children.filter(({ state }) => state !== 'PENDING')) {
    if (!child.isMinimized) posts.push(child)
    posts.push(...(await postsBelow(client, child, heartbeat)))
  }
  return posts
}

function headingOf(post: ApiJson): string {
  const login = loginOf(post)
  if (post.path) return `${login} on ${post.path.replace(/\s+/g, ' ')}`
  if (post.state) return `${login} reviewed: ${post.state.toLowerCase().replaceAll('_', ' ')}`
  return post.isAnswer ? `${login} answered` : login
}

/** A heading's anchor is that of its post, so that a citation opens there. */
function contentOf(thread: ApiJson, posts: ApiJson[]): { text: string; blocks: Block[] } {
  // With no text at all, a thread could not be found even by its title.
  let text = bodyOf(thread) || thread.title
  const anchors = new Map<number, string>()
  for (const post of posts) {
    const body = bodyOf(post)
    if (!body) continue
    text += '\n\n'
    anchors.set(text.length, new URL(post.url).hash.slice(1))
    text += `## ${headingOf(post)}, ${post.createdAt.slice(0, 10)}\n\n${body}`
  }
  const blocks = markdownBlocks(text)
  let anchor: string | undefined
  for (const block of blocks.filter(({ type }) => type === 'heading')) {
    anchor = anchors.get(block.start) ?? anchor
    block.anchor = anchor
  }
  return { text, blocks }
}

export function documentOf(thread: ApiJson, posts: ApiJson[]): Document & { text: string } {
  const state = thread.closed ? 'closed' : 'open'
  return {
    title: thread.title,
    url: thread.url,
    ...contentOf(thread, posts),
    mimeType: 'text/markdown',
    modified: thread.updatedAt,
    fields: {
      kind: thread.__typename.replace('PullRequest', 'pull request').toLowerCase(),
      repository: thread.repository.nameWithOwner,
      number: thread.number,
      state: thread.merged ? 'merged' : state,
      author: loginOf(thread),
      created: thread.createdAt,
      labels: thread.labels?.nodes.map((label: ApiJson) => label.name),
      assignees: thread.assignees?.nodes.map((user: ApiJson) => user.login),
      milestone: thread.milestone?.title,
      category: thread.category?.name,
    },
  }
}
