// The quality loop on the answer page: queues, the test, feedback with rework, and comparing answers.
import { byId, h, primaryButton } from "../dom.js";
import { askForText, showGuidelines } from "../work/dialogs.js";
import { sayIdle } from "../work/notices.js";
import { showComparison } from "./comparison.js";
import { answerList, quote } from "./sides.js";

const LEVELS = {
  screening: "Test", annotation: "Annotation", check: "Gold", inspection: "Inspection", expert: "Expert review",
  rework: "Rework", adjudication: "Adjudication", audit: "Audit", final_check: "Final check",
};
const RULINGS = ["expert", "adjudication"];
const REVIEWS = [...RULINGS, "inspection", "audit", "final_check"];
const FINAL = ["gold", "adjudication"]; // An answer from these cannot be disputed.
const DISPUTE_SENT = {
  expert: "Sent to the expert.",
  manager: "Sent to a manager, who stands in for the expert.",
  "": "Your dispute is saved, but nobody may rule on it yet. The manager is asked to find someone.",
};
const HASTY_RUN = 5; // So many answers in a row that are too fast bring a warning.
const percent = (share) => `${Math.floor(share * 100 + 1e-9)}%`;

/** @param {Page} page */
export default function review(page) {
  const { protocol, study, quality } = page.config;
  const post = (lease, action, body) => page.request("POST", `leases/${lease.lease}/${action}/`, body);
  const optionKeys = protocol.questions.flatMap(({ options }) => options.map(({ key }) => key));
  const [compareKey, disputeKey] = [["c", "="], ["d", "/"]].map((keys) => keys.find((key) => !optionKeys.includes(key)));
  const inbox = h("a", { href: quality.inbox }, "Inbox"); // Never redrawn, or a tap under way would be lost.
  const strip = h("span", { class: "queues" }, inbox);
  let queues, shown, reviewed, greeted;
  let hasty = 0;

  function drawQueues() {
    const levels = Object.entries(queues.waiting).filter(([, count]) => count > 0);
    const badges = levels.length > 1 ? levels.map(([level, n]) => h("span", { class: "badge" }, `${LEVELS[level]} ${n}`)) : [];
    const { unread, unconcluded } = queues;
    const toFinish = `${unconcluded.length} ruling${unconcluded.length > 1 ? "s" : ""} to finish`;
    if (unconcluded.length) badges.push(h("span", { class: "badge warn" }, toFinish));
    compareTool.lastChild?.replaceWith(unconcluded.length ? "Finish ruling" : "Compare last");
    compareTool.hidden = !reviewed && !unconcluded.length;
    while (inbox.previousSibling) inbox.previousSibling.remove();
    inbox.before(...badges);
    Object.assign(inbox, { className: unread ? "badge warn" : "badge", text: unread ? `Inbox: ${unread} new` : "Inbox" });
  }

  async function refresh() {
    queues = await page.request("GET", `studies/${study}/queues/`);
    drawQueues();
  }

  /** A ruling counts once the expert has compared the answers and chosen one. Until then it is "unconcluded". */
  async function compare(lease, always) {
    const comparison = await post(lease, "compare");
    const ruling = RULINGS.includes(lease.level);
    const plain = !always && !comparison.opinions.some(({ differs, remark }) => differs.length || remark);
    const conclusion = plain ? {} : await showComparison(protocol, lease.item, comparison, ruling);
    if (!ruling) return;
    const refusal = conclusion && (await post(lease, "conclude", conclusion).catch((error) => error));
    await refresh();
    if (refusal) page.warn(refusal.message);
    else if (plain) page.say(comparison.opinions.length > 1 ? "Saved. Everyone agrees with you." : "Saved.");
    else if (conclusion) page.say("Your ruling is saved.");
    else if (queues.unconcluded.length) page.say(`A ruling is not finished. Press ${compareKey} to go back to it.`);
  }

  async function compareLast() {
    await compare((reviewed = queues.unconcluded[0] ?? reviewed), true);
    if (!shown) await page.next();
  }

  async function dispute() {
    const disputed = shown;
    const reason = await askForText("Dispute this item", "Why is your answer right? Whoever rules on it will read this.", "Send");
    if (!reason) return;
    await post(disputed, "dispute", { reason });
    await page.next();
    await refresh();
    page.say(`${DISPUTE_SENT[queues.dispute] ?? "Sent."} The ruling will be in your inbox.`);
  }

  function showFeedback({ item, level, feedback: { yours, reference, round } }) {
    const choice = disputeTool.hidden ? "" : `, or press ${disputeKey} to dispute it`;
    const message = level === "rework"
      ? `${round > 1 ? `Round ${round}. ` : ""}A reviewer answered otherwise. Answer again${choice}.`
      : "You passed the test, but missed this item. Read the right answer, then give it.";
    if (level === "screening") byId("level").textContent = "Training";
    byId("aside").append(h("p", { class: "notice" }, message), h("div", { class: "sides" },
      h("section", {}, h("h2", {}, "You answered"), answerList(protocol, item, yours, reference.answers, () => false)),
      h("section", { class: "reference" }, h("h2", {}, reference.source),
        answerList(protocol, item, reference.answers, yours), quote(reference.explanation))));
  }

  function testOutcome({ test }) {
    if (!test) return ["Your test is not ready", "It appears here as soon as the manager has prepared it."];
    if (test.decision === "ranked") return ["Thank you", "The best candidates are chosen once the others have finished."];
    const cause = test.share < test.threshold ? `${percent(test.threshold)} was needed` : "the places went to others";
    return ["Thank you for taking the test", `You agreed with the experts on ${percent(test.share)}, and ${cause}.`];
  }

  const compareTool = page.addTool(compareKey, "Compare last", () => page.act(compareLast));
  const disputeTool = page.addTool(disputeKey, "Dispute", () => page.act(dispute));
  compareTool.hidden = disputeTool.hidden = true;
  byId("progress").after(strip);

  page.on("ready", async () => {
    await refresh();
    const [begun] = queues.unconcluded;
    if (begun) await compare((reviewed = begun), false);
  });

  page.on("item", async (lease) => {
    const moved = lease.level !== shown?.level;
    shown = lease;
    disputeTool.hidden = lease.level !== "rework" || Boolean(lease.previous) || FINAL.includes(lease.feedback?.reference.level);
    if (lease.level === "check") byId("level").textContent = "For gold";
    if (lease.feedback) showFeedback(lease);
    if (moved) await refresh();
    if (quality.newcomer && lease.level === "screening" && !greeted) {
      greeted = true;
      page.say("This is the screening test. Press g to read the guidelines again.");
      showGuidelines((await page.request("GET", `studies/${study}/guidelines/`)).html);
    }
  });

  page.on("sending", (lease, body) => {
    if (RULINGS.includes(lease.level)) body.provisional = true;
    hasty = lease.level === "annotation" && body.seconds < quality.too_fast ? hasty + 1 : 0;
  });

  page.on("answered", async (lease, reply) => {
    if (!lease.previous && queues.waiting[lease.level]) queues.waiting[lease.level]--;
    drawQueues();
    if (hasty >= HASTY_RUN) page.warn("You are answering very fast. Please take the time to read each sentence.");
    if (lease.level === "screening" && reply.next?.level === "annotation") page.say("You passed the test. The real work starts here.");
    if (!REVIEWS.includes(lease.level) || reply.surplus) return;
    reviewed = lease;
    compareTool.hidden = false;
    if (RULINGS.includes(lease.level)) await compare(lease, false);
  });

  page.on("idle", async (box, { skipped, paused }) => {
    shown = undefined;
    disputeTool.hidden = true;
    await refresh();
    if (queues.unconcluded.length) {
      const reason = "It counts once you have chosen the right answer, and others wait until then.";
      sayIdle("A ruling is not finished", reason, primaryButton("Finish ruling", () => page.act(compareLast)));
    }
    if (!queues.candidate || paused) return;
    const [title, text] = skipped && !queues.test ? ["Your test is not finished", "It is marked once every item is answered."] : testOutcome(queues);
    box.querySelector("h2").textContent = title;
    box.querySelector("p").textContent = text;
  });
}
