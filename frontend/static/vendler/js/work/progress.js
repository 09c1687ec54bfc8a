// The count of items answered and left. Counting is slow in a large study, so the page keeps its own in between.
import { byId } from "../dom.js";
import { prefix, study } from "./config.js";
import { request } from "./outbox.js";

const MOST_COUNTED = 10_000; // The server stops counting what is left here.
const TRUSTED_MS = 60_000; // Colleagues take items too, and the person may have gone on at another device.

export let counts = { answered: 0, left: 0, skipped: 0, paused: false };
let trustedUntil = 0;
let turn = 0; // A count from the server is used only if this has not risen since it was asked for.

// This event comes only from other tabs. If one of them has sent an answer, the page's own count is off.
addEventListener("storage", ({ key }) => key?.startsWith(`${prefix}outbox:`) && (trustedUntil = 0));

export async function recount() {
  const asked = ++turn;
  trustedUntil = 0;
  const reply = await request("GET", `${study}/progress/`);
  if (asked !== turn) return;
  counts = reply;
  trustedUntil = Date.now() + TRUSTED_MS;
  draw();
}

/** Recount without holding up the work. If it fails, the next answer asks again. */
export const recountSoon = () => void recount().catch(() => {});

/** Ignore a count that is on its way, since it may or may not include the answer that is about to be sent. */
export const sending = () => turn++;

/** `added` is whether the answer is one more that counts; `next` is the lease that follows. */
export function answered(lease, added, next) {
  // More has come up than was counted, as after a change of level on passing the screening test.
  const more = counts.left <= 1 || next?.level !== lease.level;
  if (added) {
    counts.answered++;
    if (counts.left < MOST_COUNTED) counts.left = Math.max(counts.left - 1, next ? 1 : 0);
    draw();
  }
  const doubtful = !added || more || counts.answered % 25 === 0 || Date.now() > trustedUntil;
  if (next && doubtful) recountSoon();
}

function draw() {
  const { answered, left } = counts;
  Object.assign(byId("bar"), { max: answered + left || 1, value: answered });
  const count = (n) => n.toLocaleString("en");
  byId("progress").textContent = `${count(answered)} answered · ${count(left)}${left >= MOST_COUNTED ? "+" : ""} left`;
}
