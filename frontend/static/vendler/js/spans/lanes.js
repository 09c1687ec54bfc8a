// Where the bars go that stand for spans under the lines of a text. No DOM.

const APART = 3; // Pixels between two bars in a lane.

/** The line of each word's box, counted from 0. Fonts differ in height, so a line begins only below the middle of the last. */
export function linesOf(boxes) {
  let line = 0;
  return boxes.map((box, n) => (n && box.top > (boxes[n - 1].top + boxes[n - 1].bottom) / 2 ? ++line : line));
}

/**
 * From left to right, the stretches of one line that a span covers. Its words are neighbours on screen or not, whatever
 * their order in the text, since a line may mix directions. Each box has `left`, `right` and whether it is `covered`.
 */
export function stretchesOf(boxes) {
  const stretches = [];
  let open = false;
  for (const { left, right, covered } of boxes.toSorted((a, b) => a.left - b.left)) {
    if (covered && open) stretches[stretches.length - 1].right = right;
    else if (covered) stretches.push({ left, right });
    open = covered;
  }
  return stretches;
}

/** For each bar, the first lane of its line where it touches no other. Short spans come first, and so lie nearest their words. */
export function lanesOf(bars) {
  const lanes = new Map();
  for (const bar of bars.toSorted((a, b) => a.size - b.size)) {
    const touches = (other) => other.line === bar.line && other.left < bar.right + APART && bar.left < other.right + APART;
    const taken = [...lanes].filter(([other]) => touches(other)).map(([, lane]) => lane);
    let lane = 0;
    while (taken.includes(lane)) lane++;
    lanes.set(bar, lane);
  }
  return bars.map((bar) => lanes.get(bar));
}
