import type { Node } from './node.ts'
import type { Scene } from './scene.ts'

const MISHAPS = {
  kill: (node: Node) => node.kill(),
  stop: (node: Node, { random }: Scene) => node.stop(random.pick([0, 300, 10_000])),
  freeze: (node: Node) => node.freeze(),
  silence: (node: Node) => node.cutOff('silently'),
  disconnect: (node: Node) => node.cutOff('with an error'),
}
type Mishap = keyof typeof MISHAPS

function mishapsFor(node: Node): Mishap[] {
  const possible: Mishap[] = []
  if (node.isDown) return possible
  if (!node.isAway) possible.push('freeze', 'freeze', 'silence', 'silence', 'disconnect')
  // docs/cluster.md promises nothing for late writes whose daemon ends before it reports them.
  if (node.owesReport) return possible
  possible.push('kill')
  if (node.isWell) possible.push('stop', 'stop')
  return possible
}

/** Does something to a daemon, and may undo it a while later. */
export function strike(scene: Scene, node: Node): void {
  const { random, clock, database, story } = scene
  const possible = mishapsFor(node)
  if (possible.length === 0) return
  const mishap = random.pick(possible)
  story.count(mishap)
  MISHAPS[mishap](node, scene)
  // On either side of the moment when it gives up, and of the one when the others give it up.
  if (random.chance(30)) clock.after(random.below(2 * database.leaseMs), () => node.recover())
}

/** The database goes down for all of them, and comes back. */
export function restartDatabase({ random, clock, database, story }: Scene, nodes: Node[]): void {
  const connected = nodes.filter((node) => !node.isDown && !node.isAway)
  story.count('database down')
  for (const node of connected) node.cutOff('with an error')
  clock.after(random.below(2 * database.leaseMs), () => {
    for (const node of connected) node.recover()
  })
}
