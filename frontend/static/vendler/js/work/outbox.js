// What a person sends about a lease stays in the browser until the server has taken or refused it.
import { store } from "../store.js";
import { prefix } from "./config.js";

const KEPT = /^leases\/(\d+)\/(answer|skip|dispute|flag|conclude)\/$/;
const ENDINGS = ["answer", "skip", "dispute"]; // A lease takes one of these, so the latest replaces the others.
// These may pass: signed out, shut out, a fault, or a lease of the worker's other list, which only that page can send.
const UNDECIDED = [401, 403, 404, 500];

const box = store(`${prefix}outbox:`);
// Release 0.1 kept only answers, under the bare lease.
const keyOf = (lease, action) => (action === "answer" ? lease : `${lease}/${action}`);

/** Wrap a client's `request`. */
export function outbox(plain) {
  async function deliver(key, body, tries) {
    const [lease, action = "answer"] = key.split("/");
    try {
      const reply = await plain("POST", `leases/${lease}/${action}/`, body, tries);
      box.delete(key);
      return reply;
    } catch (error) {
      if (!UNDECIDED.includes(error.status)) box.delete(key);
      else if (error.status === 500) error.message += " What you sent is kept in this browser.";
      throw error;
    }
  }

  function request(method, path, body) {
    const [, lease, action] = path.match(KEPT) ?? [];
    if (!lease) return plain(method, path, body);
    if (ENDINGS.includes(action)) for (const ending of ENDINGS) box.delete(keyOf(lease, ending));
    const key = keyOf(lease, action) + (action === "flag" ? `/${Date.now()}` : "");
    box.set(key, body ?? {});
    return deliver(key, body);
  }

  /** What earlier pages left, each as `{lease, action, send}`. A fault gets one try, so that it holds up no work. */
  function leftOver() {
    return box.leases().sort().map((key) => {
      const [lease, action = "answer"] = key.split("/");
      const body = box.get(key);
      return { lease, action, send: () => deliver(key, body, 1) };
    });
  }

  return { request, leftOver };
}
