// The count of items answered and left. Counting is slow in a large study, so the page keeps its own in between.
import { byId } from "../dom.js";
import { prefix, study } from "./config.js";

const MOST_COUNTED = 10_000;
const TRUSTED_MS = 60_000; // Colleagues take items too, and the person may have gone on at another device.

export class Progress {
  counts = { answered: 0, left: 0, skipped: 0 };
  trustedUntil = 0;
  turn = 0;

  constructor(request) {
    this.request = request;
    // Only another tab's writes are heard.
    addEventListener("storage", ({ key }) => key?.startsWith(`${prefix}outbox:`) && (this.trustedUntil = 0));
  }

  async recount() {
    const turn = ++this.turn;
    this.trustedUntil = 0;
    const counts = await this.request("GET", `${study}/progress/`);
    if (turn !== this.turn) return;
    this.counts = counts;
    this.trustedUntil = Date.now() + TRUSTED_MS;
    this.draw();
  }

  /** Without holding up the work. If it fails, the next answer asks again. */
  recountSoon() {
    this.recount().catch(() => {});
  }

  /** A count that is on its way may or may not include the answer that is about to be sent. */
  sending() {
    this.turn++;
  }

  /** `added` is whether the answer is one more that counts; `next` is the lease that follows. */
  answered(lease, added, next) {
    const { counts } = this;
    if (added) {
      counts.answered++;
      if (counts.left < MOST_COUNTED) counts.left = Math.max(counts.left - 1, next ? 1 : 0);
      this.draw();
    }
    // Passing a test opens new items.
    const doubtful = !added || next?.level !== lease.level || counts.answered % 25 === 0 || Date.now() > this.trustedUntil;
    if (next && doubtful) this.recountSoon();
  }

  draw() {
    const { answered, left } = this.counts;
    Object.assign(byId("bar"), { max: answered + left || 1, value: answered });
    const count = (n) => n.toLocaleString("en");
    byId("progress").textContent = `${count(answered)} answered · ${count(left)}${left >= MOST_COUNTED ? "+" : ""} left`;
  }
}
