// What a person sends about a lease stays in the browser until the server has taken or refused it.
import { store } from "../store.js";
import { send } from "./api.js";
import { prefix } from "./config.js";

const KEPT = /^leases\/(\d+)\/(answer|skip|faulty|dispute|flag|conclude)\/$/;
const ENDINGS = ["answer", "skip", "faulty", "dispute"]; // A lease takes one of these, so the latest replaces the others.
// Refusals after which a later try may succeed: the person is signed out (401) or has lost access (403), the lease
// belongs to another of a paid worker's lists, whose own page can send it (404), or the server has a fault (500).
const UNDECIDED = [401, 403, 404, 500];

const box = store(`${prefix}outbox:`);
// An answer's key has no action, as in release 0.1, whose unsent answers may still be in a browser.
const keyOf = (lease, action) => (action === "answer" ? lease : `${lease}/${action}`);

async function deliver(key, body, tries) {
  const [lease, action = "answer"] = key.split("/");
  try {
    const reply = await send("POST", `leases/${lease}/${action}/`, body, tries);
    box.delete(key);
    return reply;
  } catch (error) {
    if (!UNDECIDED.includes(error.status)) box.delete(key);
    else if (error.status === 500) error.message += " What you sent is kept in this browser.";
    throw error;
  }
}

export function request(method, path, body) {
  const [, lease, action] = path.match(KEPT) ?? [];
  if (!lease) return send(method, path, body);
  if (ENDINGS.includes(action)) for (const ending of ENDINGS) box.delete(keyOf(lease, ending));
  const key = keyOf(lease, action) + (action === "flag" ? `/${Date.now()}` : "");
  box.set(key, body ?? {});
  return deliver(key, body);
}

/** What earlier pages left unsent. Each gets one try if the server has a fault, so that it holds up no work. */
export function leftOver() {
  return box.keys().sort().map((key) => {
    const [lease, action = "answer"] = key.split("/");
    const body = box.get(key);
    return { lease, action, resend: () => deliver(key, body, 1) };
  });
}
