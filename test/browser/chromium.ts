import { findBrowser } from '../../plugins/repository/web/render/executable.ts'
import { installDebian } from '../servers/install.ts'

/** Installs it before any test's clock starts. */
export default function setup(): void {
  try {
    findBrowser()
  } catch {
    installDebian('chromium', 'fonts-dejavu-core')
  }
}
