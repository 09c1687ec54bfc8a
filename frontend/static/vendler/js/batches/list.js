// A paid worker's list, on the annotator's page: when it ends, lead on to the hand-back.
import { h } from "../dom.js";

export default function (page) {
  let level;
  page.on("item", (lease) => {
    // The test is passed. Say so before the list begins.
    if (level === "screening" && lease.level !== level) location.assign("../");
    level = lease.level;
  });
  page.on("idle", (box, { answered, skipped }) => {
    const onward = h("a", { class: "button primary", href: "../" }, "Continue");
    if (skipped) {
      const revisit = () => page.act(() => page.request("POST", `studies/${page.config.study}/revisit/`).then(page.next));
      box.replaceChildren(
        h("h2", {}, "Only skipped items are left"),
        h("p", {}, "Give your best answer, and flag an item if something is wrong with it."),
        h("button", { class: "primary", onclick: revisit }, "Return to them"),
      );
    } else if (answered && level !== "screening") {
      box.replaceChildren(
        h("h2", {}, "That was the last item"),
        h("p", {}, "Your answers are saved. Press Enter to continue, or u to change the last one."),
        onward,
      );
      box.hidden = false;
      onward.focus();
    } else {
      onward.click();
    }
  });
  // In a frame, keys go to the platform's page until this one has the focus.
  window.focus();
}
