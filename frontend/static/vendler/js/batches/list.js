// Extends the annotator's page for a paid worker: when their list of items ends, lead on to the page that follows it.
import { h, primaryButton } from "../dom.js";
import { sayIdle } from "../work/notices.js";

/** @param {Page} page */
export default function (page) {
  let level;
  page.on("item", (lease) => {
    // The screening test is passed. The page above this one says so, before the list begins.
    if (level === "screening" && lease.level !== level) location.assign("../");
    level = lease.level;
  });
  page.on("idle", (box, { answered, skipped }) => {
    const onward = h("a", { class: "button primary", href: "../" }, "Continue");
    if (skipped) {
      const advice = "Give your best answer, and flag an item if something is wrong with it.";
      sayIdle("Only skipped items are left", advice, primaryButton("Return to them", page.revisit));
    } else if (answered && level !== "screening") {
      sayIdle("That was the last item", "Your answers are saved. Press Enter to continue, or u to change the last one.", onward);
      box.hidden = false;
      onward.focus();
    } else onward.click();
  });
  // In a frame, keys go to the platform's page until this one has the focus.
  window.focus();
}
