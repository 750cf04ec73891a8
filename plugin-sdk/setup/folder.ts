import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'

/** The folder that `trawld setup` installs into: one for the user, whatever the project. */
export function setupDir(): string {
  const { TRAWLD_SETUP_DIR } = process.env
  return TRAWLD_SETUP_DIR ? resolve(TRAWLD_SETUP_DIR) : join(userDataDir(), 'trawld')
}

function userDataDir(): string {
  const { XDG_DATA_HOME, LOCALAPPDATA } = process.env
  if (XDG_DATA_HOME && isAbsolute(XDG_DATA_HOME)) return XDG_DATA_HOME
  if (process.platform === 'win32') return LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local')
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support')
  return join(homedir(), '.local', 'share')
}
