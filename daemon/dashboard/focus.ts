const CONTROLS = 'a[href], button, input, select, textarea, summary'

const nameOf = (element: Element) => element.ariaLabel ?? element.textContent

/** When the focused control is removed, focuses one with the same label, or else its nearest ancestor. */
export function keepFocus(): void {
  let ancestors: HTMLElement[] = []
  addEventListener('focusin', (event) => {
    ancestors = event.composedPath().filter((target) => target instanceof HTMLElement)
  })
  const recover = () => {
    const [lost] = ancestors
    if (!lost || lost.isConnected || document.activeElement !== document.body) return
    const holder = ancestors.find(({ isConnected }) => isConnected)
    if (!holder || holder === document.body) return
    const namesake = [...holder.querySelectorAll<HTMLElement>(CONTROLS)].find(
      (control) => nameOf(control) && nameOf(control) === nameOf(lost),
    )
    const target = namesake ?? holder
    if (target.tabIndex < 0) target.tabIndex = -1
    target.focus({ preventScroll: true })
  }
  new MutationObserver(recover).observe(document.body, { childList: true, subtree: true })
}

/** Ignores the second click of a double click, since the first may have put another button there. */
export function ignoreSecondClicks(): void {
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest('a, button')) return
    event.preventDefault()
    event.stopPropagation()
  }
  addEventListener('click', ignore, { capture: true })
}
