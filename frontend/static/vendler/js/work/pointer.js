// A double click or tap counts once. Its second half would land on whatever the first put under the pointer.

const DOUBLE_MS = 500; // The usual setting of desktop systems.
const REACTION_MS = 300;
const REACH = { mouse: 8, other: 32 }; // In pixels. A finger wobbles.
const CONTROLS = "a, button, label, summary";

let last; // The latest press: its place, what it hit, and until when another there is its echo.
let echo = false;
let presses = 0;

const controlOf = (element) => element?.closest(CONTROLS) ?? element;

function isEcho(event) {
  if (!last || event.timeStamp > last.until) return false;
  if (Math.hypot(event.clientX - last.x, event.clientY - last.y) > (REACH[event.pointerType] ?? REACH.other)) return false;
  const target = controlOf(event.target);
  if (target.matches("[data-twice]")) return false;
  if (controlOf(document.elementFromPoint(last.x, last.y)) !== last.target) return true;
  // Nothing has moved, so a neighbour is meant, or text is being selected.
  return target === last.target && target.matches(CONTROLS);
}

/** Call when the page changes at a moment of the server's choosing: a click already on its way is an echo too. */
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
    window.focus(); // A frame must still get the keys.
  });
  // `detail` counts the clicks in a row: 0 for keys and screen readers, and more than this page has seen
  // if the first was on the link that led here.
  before("click", (event) => event.detail > (echo ? 0 : presses || 1) && swallow(event));
  before("keydown", () => (last = undefined));
}
