// Requests that outlast a dropped connection. Every one is safe to repeat.
import { sleep } from "../dom.js";

export class Refusal extends Error {
  constructor(status, body) {
    super(body?.detail ?? Object.values(body ?? {}).flat().join(" "));
    this.status = status;
  }
}

const FAULT = "The server met an error. Try again, or skip the item and tell the manager.";

/**
 * `onWaiting(true)` is called when a request has to be tried again, and `onWaiting(false)` when that is over.
 * A server that is away is waited for without end. One that fails on this very request gets only so many `tries`.
 */
export function client(headers, onWaiting) {
  return async function request(method, path, body, tries = 5) {
    for (let wait = 250; ; wait = Math.min(wait * 2, 5000)) {
      try {
        const reply = await fetch(`/api/v1/${path}`, {
          method,
          headers: { ...headers, ...csrf(), "Content-Type": "application/json" },
          body: body && JSON.stringify(body),
          signal: AbortSignal.timeout(30_000),
        });
        if (reply.status === 500 ? --tries === 0 : reply.status < 500 && reply.status !== 429) {
          const text = await reply.text();
          if (wait > 250) onWaiting(false);
          if (reply.ok) return text ? JSON.parse(text) : null;
          if (reply.status === 500) throw new Refusal(500, { detail: FAULT });
          throw new Refusal(reply.status, text.startsWith("{") ? JSON.parse(text) : { detail: reply.statusText });
        }
      } catch (error) {
        if (error instanceof Refusal) throw error;
      }
      onWaiting(true);
      await Promise.race([sleep(wait), new Promise((resolve) => addEventListener("online", resolve, { once: true }))]);
    }
  };
}

// Read each time, since signing in from another tab changes it.
function csrf() {
  try {
    return { "X-CSRFToken": document.cookie.match(/vendler_csrf=(\w+)/)?.[1] ?? "" };
  } catch {
    return {}; // A sandboxed frame has no cookies, and needs none.
  }
}
