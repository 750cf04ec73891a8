export type Attributes = Record<string, string>

/** An element that was gathered whole, by its local name. */
export interface XmlElement {
  name: string
  attributes: Attributes
  children: (XmlElement | string)[]
}

/** The elements right inside this one, or only those with a name. */
export function childrenOf(element: XmlElement | undefined, name?: string): XmlElement[] {
  return (element?.children ?? []).filter(
    (child): child is XmlElement => typeof child !== 'string' && (!name || child.name === name),
  )
}

/** The first element at this path of names. */
export function childAt(element: XmlElement | undefined, ...path: string[]) {
  return path.reduce((parent, name) => childrenOf(parent, name)[0], element)
}

/** The outermost elements with this name, at any depth. */
export function descendants(element: XmlElement | undefined, name: string): XmlElement[] {
  return childrenOf(element).flatMap((child) =>
    child.name === name ? child : descendants(child, name),
  )
}

export function textIn(node: XmlElement | string | undefined = ''): string {
  return typeof node === 'string' ? node : node.children.map(textIn).join('')
}
