// The annotator's page: fetch a lease (an item that is held for this person), take its answer, show the next.
import { byId, h, primaryButton } from "../dom.js";
import { store } from "../store.js";
import { Refusal } from "./api.js";
import { config, prefix, study, thisTab } from "./config.js";
import { askForText, showGuidelines, showHistory, unsentText } from "./dialogs.js";
import { addTool, forgetItemKeys, forgetKeys, listen, useWaitingKeys } from "./keys.js";
import { guidelinesAre, guidelinesRead, interrupt, say, sayAlso, sayIdle, warn } from "./notices.js";
import { leftOver, request } from "./outbox.js";
import { guardPointer, pageChanged } from "./pointer.js";
import * as progress from "./progress.js";
import { Sheet } from "./sheet.js";
import { loadKinds, summary } from "./widgets.js";

const LEVELS = { expert: "Expert review", final_check: "Final check" };
const ANSWERED_ELSEWHERE = "You had already answered that item in another tab, and that answer stands. Press h to change it.";
const SUGGESTED = "A machine filled in this answer, and may be wrong. Check it before you save.";
// What to say when the server keeps an answer but does not count it, by the `standing` in its reply.
const UNCOUNTED = {
  surplus: "Your answer is kept, but it came too late to count: the item had moved on.",
  superseded: "You have since changed your answer to that item in another tab, and the later answer stands. Press h to see it.",
  excluded: "Your answer to that item has been set aside, and does not count.",
};

const { protocol } = config;
const work = document.querySelector(".work");
/** @type {Record<keyof PageEvents, Function[]>} */
const listeners = { ready: [], item: [], sending: [], answered: [], idle: [] };
const drafts = store(`${prefix}draft:`);
const seen = new Set(); // The items that this page has shown.

let lease, sheet, shownAt, idleTimer, context;
let undone = 0; // How far back in the history repeated undos have walked.
let busy = false;
let keysDropped = false;

async function emit(event, ...values) {
  for (const listener of listeners[event]) await listener(...values);
}

function explain(error) {
  if (!(error instanceof Refusal)) throw error;
  interrupt(error.status === 401 ? "You are signed out. Reload the page to sign in; your answer is kept." : error.message);
}

/** Run one exchange with the server at a time, and put a refusal into words. */
async function act(action) {
  if (busy) return;
  busy = true;
  work.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    explain(error);
    if (!lease && error.status === 500) lookLater();
  } finally {
    if (keysDropped) sayAlso("What you pressed before this item appeared was not used.");
    busy = keysDropped = false;
    work.ariaBusy = "false";
    useWaitingKeys();
  }
}

/** `undo` is given if the lease reopens an earlier one: that lease (`of`), its place in the history (`undone`), any `draft`. */
async function show(next, undo) {
  clearTimeout(idleTimer);
  lease = next;
  sheet = undefined;
  undone = undo?.undone ?? 0;
  // Edits to a reopened answer are kept with the undo, not in `drafts`, so that abandoned ones never pass for the answer.
  if (undo) thisTab.set("undo", undo);
  else thisTab.delete("undo");
  try {
    if (!lease) await showIdle();
  } finally {
    byId("item").hidden = skipTool.hidden = flagTool.hidden = contextTool.hidden = !lease;
    faultyTool.hidden = !lease || lease.level === "screening" || Boolean(lease.previous);
    byId("idle").hidden = Boolean(lease);
  }
  const dropped = undo && seen.has(lease.item.id) ? [] : forgetItemKeys();
  if (!lease) return;
  keysDropped = dropped.some((key) => key.length === 1);
  seen.add(lease.item.id);
  guidelinesAre(lease.guidelines);
  byId("level").textContent = LEVELS[lease.level] ?? lease.level[0].toUpperCase() + lease.level.slice(1);
  byId("item").dataset.lease = lease.lease;
  byId("aside").replaceChildren(lease.suggestion ? h("p", { class: "notice" }, SUGGESTED) : "");
  context?.showAround(lease.item, lease.context);
  shownAt = performance.now();
  const changing = undo && lease.previous;
  sheet = new Sheet(protocol, lease.item, (changing ? undo.draft : drafts.get(lease.lease)) ?? lease.previous ?? lease.suggestion, {
    onChange: (draft) => (changing ? thisTab.set("undo", { ...undo, draft }) : drafts.set(lease.lease, draft)),
    onSubmit: (body) => act(() => submit(body)),
  });
  scrollTo(0, 0);
  pageChanged();
  await emit("item", lease);
}

async function showIdle() {
  await progress.recount();
  const { paused, skipped, answered } = progress.counts;
  const title = paused ? "This study is paused" : answered ? "All done for now" : "Nothing to answer yet";
  const button = skipped && !paused && primaryButton(`Return to ${skipped} skipped`, revisit);
  sayIdle(title, `${answered ? "Your answers are saved. " : ""}New work appears here by itself.`, button);
  lookLater();
  await emit("idle", byId("idle"), progress.counts);
  if (!byId("item").hidden) pageChanged();
}

// Ask for work again later, but not while nobody is looking: the tab would hold an item that others could answer.
function lookLater(ms = 10_000) {
  clearTimeout(idleTimer);
  idleTimer = setTimeout(() => (document.hidden || busy || document.querySelector("dialog[open]") ? lookLater(1000) : act(next)), ms);
}

async function next() {
  await show(await request("POST", `${study}/next/`));
  if (lease) await progress.recount();
}

/** Wait for the reply to an answer or skip, and warn if it does not count. Gives undefined if another tab had answered. */
async function ended(id, sending) {
  const reply = await sending.catch((error) => {
    if (error.status !== 409) throw error;
  });
  drafts.delete(id);
  const warning = reply ? UNCOUNTED[reply.standing] : ANSWERED_ELSEWHERE;
  if (warning) {
    say("");
    interrupt(warning);
  }
  return reply;
}

/** Answer, skip or report the item on screen. */
function end(action, body) {
  warn("");
  thisTab.delete("undo"); // From here on a reload finishes the request, and must not reopen the item.
  progress.sending();
  return ended(lease.lease, request("POST", `leases/${lease.lease}/${action}/`, body));
}

async function submit(given) {
  const body = { ...given, seconds: Math.round(performance.now() - shownAt) / 1000 };
  await emit("sending", lease, body);
  say("");
  const reply = await end("answer", body);
  if (!reply || ["superseded", "excluded"].includes(reply.standing)) return next();
  if (!reply.surplus) say(`Saved: ${summary(protocol, lease.item, body.answers)}`);
  progress.answered(lease, !lease.previous && !reply.surplus, reply.next);
  await emit("answered", lease, reply);
  await show(reply.next);
}

async function decline(action, done) {
  const kept = lease.previous;
  const reply = await end(action);
  if (!reply) return next();
  await show(reply.next);
  say(kept ? "Your earlier answer stands." : `${done}. Press u to go back to it.`);
  if (lease) progress.recountSoon();
}

const revisit = () => act(() => request("POST", `${study}/revisit/`).then(next));
const history = (offset) => request("GET", `${study}/history/?offset=${offset}`);

async function openUndo(undo) {
  await show(await request("POST", `leases/${undo.of}/undo/`), undo);
  const declined = undo.faulty ? "Your report is taken back." : "You had skipped this item.";
  say(lease.previous ? "Your earlier answer stands until you give another. Press s to keep it." : declined);
}

async function reopen(entry, offset) {
  warn("");
  // An undone skip drops out of the history, so the entry before it moves into its place.
  await openUndo({ of: entry.lease, undone: entry.answers ? offset + 1 : offset, faulty: entry.faulty });
  if (!entry.answers) progress.recountSoon();
}

async function undo() {
  const entries = await history(undone);
  const passed = entries.findIndex((entry) => entry.changeable);
  if (passed !== 0) forgetKeys();
  if (passed < 0) {
    undone += entries.length;
    if (entries.length) warn("Your last answers have gone to review or do not count, and can no longer be changed.");
    return say("There is nothing to undo.");
  }
  await reopen(entries[passed], undone + passed);
  if (passed) warn("This is an earlier item: what you did after it can no longer be changed.");
}

async function flag() {
  const id = lease.lease;
  const comment = await askForText("Flag this item", "What should the manager know?", "Send");
  if (!comment) return;
  await request("POST", `leases/${id}/flag/`, { comment });
  say("Flagged. You can still answer the item, or skip it.");
}

async function loadContext() {
  if (!context) await (context = await import("./context.js")).load();
}

async function toggleContext() {
  await loadContext();
  say(await context.toggle(lease, () => request("GET", `leases/${lease.lease}/context/`)));
}

async function readGuidelines() {
  const { version, html } = await request("GET", `${study}/guidelines/`);
  guidelinesRead(version);
  showGuidelines(html);
}

async function sendLeftOver() {
  for (const { lease: id, action, resend } of leftOver()) {
    const sending = ["answer", "skip", "faulty"].includes(action) ? ended(id, resend()) : resend();
    await sending.catch((error) => error.status === 404 || explain(error));
  }
}

async function start() {
  const needed = [loadKinds(config.kinds, protocol.questions), (protocol.context || protocol.show) && loadContext()];
  const [extensions] = await Promise.all([Promise.all(config.extensions.map((url) => import(url))), ...needed]);
  for (const extension of extensions) await extension.default(page);
  await sendLeftOver();
  await emit("ready").catch(explain);
  const open = thisTab.get("undo");
  if (open) await openUndo(open).catch(explain);
  await (lease ? progress.recount() : next());
  if (unsentText()) say(`Your text in “${unsentText()}” is not sent yet. It is there when you open that again.`);
}

addTool("g", "Guidelines", () => act(readGuidelines), { anyItem: true });
addTool("u", "Undo", () => act(undo), { anyItem: true });
addTool("h", "History", () => act(() => showHistory(protocol, history, (...chosen) => act(() => reopen(...chosen)))), { anyItem: true });
// An option may have any other letter or digit as its key.
const contextTool = addTool(".", "Context", () => act(toggleContext));
const skipTool = addTool("s", "Skip", () => act(() => decline("skip", "Skipped")));
const faultyTool = addTool("?", "Faulty", () => act(() => decline("faulty", "Reported as faulty")));
const flagTool = addTool("f", "Flag", () => act(flag));
listen(() => sheet, () => busy);
guardPointer();

/** What extensions, such as review and crowd work, build on. Listeners are awaited in turn. @type {Page} */
const page = { config, request, act, next, revisit, say, warn, addTool, on: (event, action) => listeners[event].push(action) };

act(start);
