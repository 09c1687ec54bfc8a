// A double click or tap counts once. Its second half would land on whatever the first put under the pointer.

const DOUBLE_MS = 500; // The usual setting of desktop systems.
const REACTION_MS = 300;
const REACH = { mouse: 8, other: 32 }; // In pixels. A finger wobbles.
const CONTROLS = "a, button, label, summary, [role=option], [data-word]";

let last; // The latest press: its place, what it hit, and until when a press at that place is a repeat of it.
let echo = false; // Whether the current press is such a repeat, and so is ignored.
let presses = 0;

const controlOf = (element) => element?.closest(CONTROLS) ?? element;

function isEcho(event) {
  if (!last || event.timeStamp > last.until) return false;
  if (Math.hypot(event.clientX - last.x, event.clientY - last.y) > (REACH[event.pointerType] ?? REACH.other)) return false;
  const target = controlOf(event.target);
  if (target.matches("[data-twice]")) return false;
  if (controlOf(document.elementFromPoint(last.x, last.y)) !== last.target) return true;
  // The page is as it was, so only the same control again is a repeat. A neighbour is meant, and so is selecting text.
  return target === last.target && target.matches(CONTROLS);
}

/** Call when a reply has changed the page: a click that comes before anyone could react was aimed at the old one. */
export function pageChanged() {
  if (last) last.until = Math.max(last.until, performance.now() + REACTION_MS);
}

export function guardPointer() {
  const before = (type, listener) => addEventListener(type, listener, { capture: true });
  const swallow = (event) => (event.preventDefault(), event.stopImmediatePropagation());
  before("pointerdown", (event) => {
    presses++;
    echo = isEcho(event);
    const until = echo ? Math.max(last.until, event.timeStamp + REACTION_MS) : event.timeStamp + DOUBLE_MS;
    last = { x: event.clientX, y: event.clientY, target: echo ? last.target : controlOf(event.target), until };
    if (echo) swallow(event);
  });
  before("mousedown", (event) => {
    // A clicked button that took the focus would be pressed again by Enter or Space.
    if (!echo && !event.target.closest(".work button")) return;
    event.preventDefault();
    window.focus(); // Preventing the default also keeps a crowd platform's frame from getting the keys.
  });
  // `detail` counts the clicks in a row, and is 0 for keys and screen readers. If it exceeds the presses
  // that this page has seen, the first half of the double click was on the link that led here.
  before("click", (event) => event.detail > (echo ? 0 : presses || 1) && swallow(event));
  before("keydown", () => (last = undefined));
}
