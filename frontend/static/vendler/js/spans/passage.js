// The text that spans are marked in. Its words flow as ordinary text, and each span is a labelled bar under them.
import { h } from "../dom.js";
import { gap, marked } from "../work/text.js";
import { lanesOf, linesOf, stretchesOf } from "./lanes.js";

const LANE = 17; // Pixels, as in spans.css.
const pixels = (node, sizes) => Object.entries(sizes).forEach(([name, size]) => node.style.setProperty(name, `${size}px`));

export class Passage {
  /** @type {HTMLElement[]} */
  nodes = [];
  /** @type {number[][]} */
  words = [];
  /** Each span's `tokens`, `label`, CSS class (`style`), whether it is `chosen`, and `choose()`. @type {any[]} */
  spans = [];

  /** `reach(first, last, event)` follows a drag from token to token, and `release(event)` ends it: without one, in vain. */
  constructor(protocol, item, { reach, release }) {
    this.protocol = protocol;
    this.item = item;
    this.text = h("span");
    this.bars = h("span", { class: "bars", "aria-hidden": true }); // The widget lists the spans too.
    this.node = h("span", { class: "marking", onpointerdown: (event) => this.drag(event, reach, release) }, this.text, this.bars);
    // A new width breaks the lines anew. This changes the height, which is why a box without one is observed.
    const ruler = this.node.appendChild(h("span", { class: "ruler" }));
    new ResizeObserver(() => this.drawBars()).observe(ruler);
  }

  show(words, spans) {
    if (words.join(" ") !== this.words.join(" ")) {
      const { protocol, item } = this;
      this.words = words;
      this.nodes = words.map((word) => h("span", { "data-word": word[0] }, marked(protocol, item, word)));
      this.text.replaceChildren(...this.nodes.flatMap((node, n) => [node, gap(item, words[n].at(-1), words[n + 1]?.[0])]));
    }
    this.spans = spans;
    const covered = new Set(spans.flatMap(({ tokens }) => tokens));
    this.nodes.forEach((node, n) => node.classList.toggle("covered", covered.has(words[n][0])));
    this.drawBars();
  }

  select(tokens, cursor) {
    this.nodes.forEach((node, n) => {
      node.classList.toggle("selected", tokens.includes(this.words[n][0]));
      node.classList.toggle("cursor", this.words[n].includes(cursor));
    });
  }

  /** Of a word that is broken over two lines, the first part. */
  boxes() {
    return this.nodes.map((node) => node.getClientRects()[0] ?? node.getBoundingClientRect());
  }

  drawBars() {
    if (!this.node.isConnected) return;
    const [boxes, rtl] = [this.boxes(), this.item.direction === "rtl"];
    const lines = linesOf(boxes);
    const byLine = [...Map.groupBy(boxes.keys(), (n) => lines[n]).values()];
    const bars = this.spans.flatMap((span) => {
      const tokens = new Set(span.tokens);
      const rows = byLine.map((places) =>
        stretchesOf(places.map((n) => ({ left: boxes[n].left, right: boxes[n].right, covered: tokens.has(this.words[n][0]) }))));
      return [...rows.entries()].filter(([, stretches]) => stretches.length).map(([line, stretches], n) => {
        const tag = h("button", { type: "button", tabindex: -1, onclick: span.choose }, n > 0 && "… ", span.label);
        const node = h("span", { class: `bar ${span.style}${span.chosen ? " chosen" : ""}` }, tag);
        return { node, tag, line, stretches, size: tokens.size, left: stretches[0].left, right: stretches[stretches.length - 1].right };
      });
    });
    this.bars.replaceChildren(...bars.map(({ node }) => node));
    // A label may be wider than its words, and must not stick out of the text.
    const frame = this.node.getBoundingClientRect();
    const reached = bars.map((bar) => {
      const width = bar.tag.offsetWidth;
      const tagLeft = Math.max(frame.left, Math.min(rtl ? bar.right - width : bar.left, frame.right - width));
      return { ...bar, tagLeft, left: Math.min(bar.left, tagLeft), right: Math.max(bar.right, tagLeft + width) };
    });
    const lanes = lanesOf(reached);
    const depthOf = (line) => Math.max(0, ...lanes.filter((_, n) => bars[n].line === line));
    this.nodes.forEach((node, n) => pixels(node, { "--depth": byLine[lines[n]][0] === n ? depthOf(lines[n]) * LANE : 0 }));
    const [moved, { top }] = [this.boxes(), this.node.getBoundingClientRect()];
    bars.forEach(({ node, tag, line, stretches, left, right }, n) => {
      const bottom = Math.max(...byLine[line].map((place) => moved[place].bottom));
      pixels(node, { left: left - frame.left, width: right - left, top: bottom - top + 1 + lanes[n] * LANE });
      pixels(tag, { left: reached[n].tagLeft - left });
      for (const part of stretches) pixels(node.appendChild(h("i")), { left: part.left - left, width: part.right - part.left });
    });
  }

  /** The place of the word that is nearest to a point: in the nearest line, and then along it. */
  nearest(x, y, among = (_place) => true) {
    const away = (low, high, at) => Math.max(low - at, at - high, 0);
    const distances = this.boxes().map((box, n) =>
      among(n) ? 100 * Math.round(away(box.top, box.bottom, y) / 8) * 8 + away(box.left, box.right, x) : Infinity);
    return distances.indexOf(Math.min(...distances));
  }

  /** The place of the word in the line below (1) or above (-1), or undefined if there is no such line. */
  across(place, by) {
    const boxes = this.boxes();
    const lines = linesOf(boxes);
    const [line, { left, right }] = [lines[place] + by, boxes[place]];
    if (lines.includes(line)) return this.nearest((left + right) / 2, boxes[lines.indexOf(line)].top + 8, (n) => lines[n] === line);
  }

  drag(event, reach, release) {
    const word = event.target.closest("[data-word]");
    if (event.button || !event.isPrimary || !word) return;
    const first = Number(word.dataset.word);
    const drag = new AbortController();
    const follow = ({ clientX, clientY }) => {
      const moved = Math.hypot(clientX - event.clientX, clientY - event.clientY) > 5; // A click may wobble.
      reach(first, moved ? this.words[this.nearest(clientX, clientY)][0] : first, event);
    };
    const end = (done) => (drag.abort(), this.node.isConnected && release(done));
    addEventListener("pointermove", follow, drag);
    addEventListener("pointerup", () => end(event), drag);
    addEventListener("pointercancel", () => end(undefined), drag); // The browser took the touch for scrolling.
    follow(event);
  }
}
