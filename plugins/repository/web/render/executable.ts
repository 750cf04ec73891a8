import { accessSync, constants, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome']

/** Thrown when there is no browser to render with. The message has the remedy. */
export class NoBrowserError extends Error {
  constructor(cause: string) {
    super(`${cause}; install Chrome or Chromium, name it in TRAWLD_BROWSER, or set render: never`)
  }
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean)
  return folders.map((folder) => join(folder, process.platform === 'win32' ? `${name}.exe` : name))
}

function usualPlaces(): string[] {
  if (process.platform === 'darwin') {
    return ['/Applications', join(homedir(), 'Applications')].flatMap((folder) =>
      ['Google Chrome', 'Chromium'].map((app) => `${folder}/${app}.app/Contents/MacOS/${app}`),
    )
  }
  if (process.platform !== 'win32') return ['/opt/google/chrome/chrome']
  const programs = ['Google/Chrome/Application/chrome.exe', 'Chromium/Application/chrome.exe']
  return ['PROGRAMFILES', 'PROGRAMFILES(X86)', 'LOCALAPPDATA']
    .flatMap((name) => process.env[name] ?? [])
    .flatMap((folder) => programs.map((program) => join(folder, program)))
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}

/** No option names the browser, since whoever defines a job could then run any program. */
export function findBrowser(): string {
  const named = process.env.TRAWLD_BROWSER
  const places = named ? [named, ...onPath(named)] : [...NAMES.flatMap(onPath), ...usualPlaces()]
  const found = places.find(isProgram)
  if (found) return found
  throw new NoBrowserError(named ? `there is no browser at ${named}` : 'no browser was found')
}
