// Counts how often a worker copies an item's text, pastes, or leaves the tab. Only a batch whose consent text says so
// loads this. It never reads the clipboard or the selected words.
import { sleep } from "../dom.js";
import { store } from "../store.js";
import { prefix } from "../work/config.js";

const MAX_COUNT = 9999;
const LAST_WAIT = 3000; // In ms: how long a list's end waits for counts that are on their way.

const address = new URL("../signs/", location.href);
// A report holds this page load's totals for an item. So sending it twice adds nothing, and nor does a reload or a
// second tab, which count from 0 under another number.
const [visit] = crypto.getRandomValues(new Uint32Array(1));
const totals = new Map();
// By attempt, whose tokens are the same up to the first dot. Memory serves a frame that has no storage.
const kept = store(`${prefix}signs:${address.pathname.split("/").at(-3)?.split(".")[0]}:`);
const unsent = new Map(kept.keys().map((key) => [key, kept.get(key)]));

async function send([key, report]) {
  const reply = await fetch(address, { method: "POST", body: new URLSearchParams(report), keepalive: true }).catch(() => null);
  if (!reply || reply.status >= 500 || reply.status === 429 || unsent.get(key) !== report) return;
  unsent.delete(key);
  kept.delete(key);
}

const sendAll = () => Promise.all([...unsent].map(send));

/** Without a `sign`, tells the server that the item is being counted at all. */
function count(lease, sign) {
  const key = `${lease.item.id}:${visit}`;
  const report = { copies: 0, pastes: 0, departures: 0, ...totals.get(key), lease: lease.lease, visit };
  if (sign) report[sign] = Math.min(report[sign] + 1, MAX_COUNT);
  for (const place of [totals, unsent, kept]) place.set(key, report);
  sendAll();
}

function selectsItemText() {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return false;
  return [...document.querySelectorAll("#item :is(.passage, .words)")].some((part) => selection.getRangeAt(0).intersectsNode(part));
}

/** @param {Page} page */
export default function (page) {
  let shown, leftAt;
  page.on("item", (lease) => count((shown = lease)));
  page.on("answered", (lease, { next }) => next?.level === lease.level || Promise.race([sendAll(), sleep(LAST_WAIT)]));
  page.on("idle", () => (shown = undefined));
  addEventListener("online", sendAll);
  sendAll();

  document.addEventListener("copy", () => shown && selectsItemText() && count(shown, "copies"), true);
  // A comment to the manager is no part of an answer.
  document.addEventListener("paste", () => shown && !document.querySelector("dialog[open]") && count(shown, "pastes"), true);

  // Counted on the way back, since a reload or a link hides the page too.
  const leave = () => (leftAt ??= shown);
  const comeBack = () => {
    if (leftAt) count(leftAt, "departures");
    leftAt = undefined;
  };
  document.addEventListener("visibilitychange", () => (document.hidden ? leave() : comeBack()));
  addEventListener("focus", comeBack);
  // A frame also loses the focus to the platform's own page, which is in the same tab.
  if (window === top) addEventListener("blur", leave);
}
