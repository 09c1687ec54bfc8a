// The annotator's page: fetch an item, take its answer, show the next.
import { byId, h } from "../dom.js";
import { Refusal, client } from "./api.js";
import { askForText, showGuidelines, showHistory } from "./dialogs.js";
import { addTool, listen } from "./keys.js";
import { Sheet } from "./sheet.js";
import { store } from "./store.js";
import { summary } from "./text.js";

const config = JSON.parse(byId("config").textContent);
const { protocol } = config;
const study = `studies/${config.study}`;
const outbox = store(`vendler:${config.study}:${config.member}:outbox:`);
const drafts = store(`vendler:${config.study}:${config.member}:draft:`);
const work = document.querySelector(".work");
const LEVELS = { expert: "Expert review", final_check: "Final check" };
const listeners = { ready: [], item: [], sending: [], answered: [], idle: [] };

let lease, sheet, shownAt, guidelinesVersion, idleTimer;
let progress = { answered: 0, left: 0, skipped: 0 };
let undone = 0; // How far back repeated undos have walked.
let busy = false;

const say = (message) => (byId("status").textContent = message);
const warn = (message) => Object.assign(byId("alert"), { textContent: message, hidden: !message });
const request = client(config.headers, (waiting) =>
  warn(waiting ? "The server cannot be reached. Trying again: your answer is sent as soon as it is back." : ""),
);

async function emit(event, ...values) {
  for (const listener of listeners[event]) await listener(...values);
}

/** Run one exchange with the server at a time, and put a refusal into words. */
async function act(action) {
  if (busy) return;
  work.ariaBusy = busy = true;
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn(error.status === 401 ? "You are signed out. Reload the page to sign in; your answer is kept." : error.message);
  } finally {
    work.ariaBusy = busy = false;
  }
}

function drawProgress() {
  const { answered, left } = progress;
  Object.assign(byId("bar"), { max: answered + left || 1, value: answered });
  const count = (n) => n.toLocaleString("en");
  byId("progress").textContent = `${count(answered)} answered · ${count(left)}${left >= 10_000 ? "+" : ""} left`;
}

async function refreshProgress() {
  progress = await request("GET", `${study}/progress/`);
  drawProgress();
}

async function show(next) {
  clearTimeout(idleTimer);
  lease = next;
  sheet = undefined;
  if (!lease) await showIdle();
  byId("item").hidden = skipTool.hidden = flagTool.hidden = !lease;
  byId("idle").hidden = Boolean(lease);
  if (!lease) return;
  if (lease.guidelines > guidelinesVersion) warn("The guidelines have changed. Press g to read them.");
  guidelinesVersion = Math.max(lease.guidelines, guidelinesVersion ?? 0);
  byId("level").textContent = LEVELS[lease.level] ?? lease.level[0].toUpperCase() + lease.level.slice(1);
  byId("item").dataset.lease = lease.lease;
  byId("aside").replaceChildren();
  shownAt = performance.now();
  sheet = new Sheet(protocol, lease.item, drafts.get(lease.lease) ?? lease.previous, {
    onChange: (body) => drafts.set(lease.lease, body),
    onSubmit: (body) => act(() => submit(body)),
  });
  await emit("item", lease);
}

async function showIdle() {
  await refreshProgress();
  const { paused, skipped, answered } = progress;
  const revisit = () => act(() => request("POST", `${study}/revisit/`).then(refreshProgress).then(next));
  byId("idle").replaceChildren(
    h("h2", {}, paused ? "This study is paused" : answered ? "All done for now" : "Nothing to answer yet"),
    h("p", {}, `${answered ? "Your answers are saved. " : ""}New work appears here by itself.`),
    skipped && !paused ? h("button", { class: "primary", onclick: revisit }, `Return to ${skipped} skipped`) : "",
  );
  idleTimer = setTimeout(lookAgain, 10_000);
  await emit("idle", byId("idle"), progress);
}

// An unwatched tab must not take items that others could answer.
function lookAgain() {
  if (document.hidden || busy) idleTimer = setTimeout(lookAgain, 1000);
  else act(() => next().then(() => lease && refreshProgress()));
}

const next = async () => show(await request("POST", `${study}/next/`));

/** The answer stays in the outbox until the server has taken or refused it. */
async function send(id, body) {
  outbox.set(id, body);
  try {
    const reply = await request("POST", `leases/${id}/answer/`, body);
    outbox.delete(id);
    drafts.delete(id);
    if (reply.surplus) warn("Your answer is kept, but it came too late to count: the item had moved on.");
    return reply;
  } catch (error) {
    if (![401, 403].includes(error.status)) outbox.delete(id);
    if (error.status !== 409) throw error;
    drafts.delete(id);
    warn("You had already answered that item in another tab, and that answer stands. Press h to change it.");
  }
}

async function submit(given) {
  warn("");
  const body = { ...given, seconds: Math.round(performance.now() - shownAt) / 1000 };
  await emit("sending", lease, body);
  const reply = await send(lease.lease, body);
  undone = 0;
  if (!reply) return next();
  say(`Saved: ${summary(protocol, lease.item, body.answers)}`);
  if (!lease.previous) {
    progress.answered++;
    if (progress.left < 10_000) progress.left = Math.max(progress.left - 1, reply.next ? 1 : 0);
    drawProgress();
    // Colleagues take items too, and passing a test opens new ones.
    if (progress.answered % 25 === 0 || reply.next?.level !== lease.level) refreshProgress();
  }
  await emit("answered", lease, reply);
  await show(reply.next);
}

async function reopen(entry) {
  warn("");
  await show(await request("POST", `leases/${entry.lease}/undo/`));
  say(entry.answers ? "Your earlier answer stands until you give another. Press s to keep it." : "You had skipped this item.");
}

const history = (offset) => request("GET", `${study}/history/?offset=${offset}`);

async function undo() {
  const [entry] = await history(undone);
  if (!entry) return say("There is nothing to undo.");
  await reopen(entry);
  if (entry.answers) undone++; // A skip that is undone leaves the history.
}

async function skip() {
  warn("");
  const kept = lease.previous;
  const reply = await request("POST", `leases/${lease.lease}/skip/`);
  drafts.delete(lease.lease);
  undone = 0;
  await show(reply.next);
  say(kept ? "Your earlier answer stands." : "Skipped. Press u to go back to it.");
  refreshProgress();
}

async function flag() {
  const id = lease.lease;
  const comment = await askForText("Flag this item", "What should the manager know?", "Send");
  if (!comment) return;
  await request("POST", `leases/${id}/flag/`, { comment });
  say("Flagged. You can still answer the item, or skip it.");
}

addTool("g", "Guidelines", () => act(async () => showGuidelines((await request("GET", `${study}/guidelines/`)).html)));
addTool("u", "Undo", () => act(undo));
addTool("h", "History", () => act(() => showHistory(protocol, history, (entry) => act(() => reopen(entry)))));
const skipTool = addTool("s", "Skip", () => act(skip));
const flagTool = addTool("f", "Flag", () => act(flag));
listen(() => (busy ? undefined : sheet));

// What extensions, such as review and crowd work, build on. Listeners are awaited in turn.
const page = { config, request, act, next, say, warn, addTool, on: (event, listener) => listeners[event].push(listener) };

act(async () => {
  for (const path of config.extensions) await (await import(path)).default(page);
  for (const id of outbox.leases()) await send(id, outbox.get(id)).catch((error) => warn(error.message));
  await emit("ready");
  await next();
  if (lease) await refreshProgress();
});
