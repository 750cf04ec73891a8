import type { Dispatcher } from 'undici'

const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/
/** undici has a refusal's status only in its message. */
const REFUSAL = /^Proxy (?:response|Authentication Required) \((\d+)\)/

/** Whether a proxy marks a response as its own, as RFC 9209, Squid and Tinyproxy do. */
function isFromProxy(headers: Record<string, unknown>): boolean {
  return (
    /;\s*error=/.test(String(headers['proxy-status'])) ||
    'x-squid-error' in headers ||
    String(headers.server).startsWith('tinyproxy')
  )
}

/**
 * Turns a proxy's own answers into errors that name it. Otherwise its page would be indexed as the
 * site's, or its 404 would delete the document.
 */
export function reportProxyErrors(proxy: URL): Dispatcher.DispatcherComposeInterceptor {
  function refusal(status: number): Error {
    const advice = status === 401 || status === 407 ? '; check its user and password' : ''
    return new Error(`the proxy ${proxy.host} answered ${status}${advice}`)
  }

  function explain(error: NodeJS.ErrnoException): Error {
    const status = REFUSAL.exec(error?.message)?.[1]
    if (status) return refusal(Number(status))
    if (!UNREACHABLE.test(error?.code ?? '')) return error
    return new Error(`cannot reach the proxy ${proxy.host} (${error.code})`)
  }

  return (dispatch) => (options, handler) => {
    // Through a tunnel, every response is the site's.
    const isForwarded = String(options.origin).startsWith('http:')
    // After reporting a 407 as an error, undici goes on to deliver its body.
    let hasFailed = false
    return dispatch(options, {
      onRequestStart: (...args) => handler.onRequestStart?.(...args),
      onRequestUpgrade: (...args) => handler.onRequestUpgrade?.(...args),
      onResponseStart(controller, status, headers, statusText) {
        if (isForwarded && isFromProxy(headers)) controller.abort(refusal(status))
        else handler.onResponseStart?.(controller, status, headers, statusText)
      },
      onResponseData: (...args) => hasFailed || handler.onResponseData?.(...args),
      onResponseEnd: (...args) => hasFailed || handler.onResponseEnd?.(...args),
      onResponseError(controller, error) {
        if (hasFailed) return
        hasFailed = true
        handler.onResponseError?.(controller, explain(error))
      },
    })
  }
}
