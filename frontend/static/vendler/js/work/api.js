// Requests that outlast a dropped connection. The server takes a repeated request only once, so retrying is safe.
import { sleep } from "../dom.js";
import { config } from "./config.js";
import { interrupt } from "./notices.js";

export class Refusal extends Error {
  constructor(status, body) {
    super(body?.detail ?? Object.values(body ?? {}).flat().join(" "));
    this.status = status;
  }
}

const FAULT = "The server met an error. Try again, or skip the item and tell the manager.";
const AWAY = "The server cannot be reached. Trying again: your work is sent as soon as it is back.";

/** A server that cannot be reached is waited for without end. One that replies with status 500 gets only so many `tries`. */
export async function send(method, path, body, tries = 5) {
  for (let wait = 250; ; wait = Math.min(wait * 2, 5000)) {
    try {
      const reply = await fetch(`/api/v1/${path}`, {
        method,
        headers: { ...config.headers, ...csrf(), "Content-Type": "application/json" },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(30_000),
      });
      if (reply.status === 500 ? --tries === 0 : reply.status < 500 && reply.status !== 429) {
        const text = await reply.text();
        if (wait > 250) interrupt("");
        if (reply.ok) return text ? JSON.parse(text) : null;
        if (reply.status === 500) throw new Refusal(500, { detail: FAULT });
        throw new Refusal(reply.status, text.startsWith("{") ? JSON.parse(text) : { detail: reply.statusText });
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    interrupt(AWAY);
    await Promise.race([sleep(wait), new Promise((resolve) => addEventListener("online", resolve, { once: true }))]);
  }
}

// Read each time, since signing in from another tab changes it.
function csrf() {
  try {
    return { "X-CSRFToken": document.cookie.match(/vendler_csrf=(\w+)/)?.[1] ?? "" };
  } catch {
    return undefined; // A crowd platform's sandboxed frame has no cookies. Its requests carry a token in `config.headers`.
  }
}
