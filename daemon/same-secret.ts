import { hash, timingSafeEqual } from 'node:crypto'

/** Takes as long wherever they differ. */
export function isSameSecret(given: unknown, wanted: string): boolean {
  const sum = (text: string) => hash('sha256', text, 'buffer')
  return typeof given === 'string' && timingSafeEqual(sum(given), sum(wanted))
}
