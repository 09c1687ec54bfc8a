// Drawing an item's words. Everything is by token index, so no character offset can slip.
import { byId, classes, h } from "../dom.js";

const gap = (item, index) => (item.glued.includes(index) ? "" : " ");
export const markClass = (protocol, mark) => `mark-${protocol.marks.indexOf(mark) + 1}`;

/** The words at these indices, spaced as in the source. */
export function plain(item, indices) {
  const space = (index, next) => (next === undefined ? "" : next === index + 1 ? gap(item, index) : " ");
  return indices.map((index, n) => item.tokens[index] + space(index, indices[n + 1])).join("");
}

/** Split indices into runs that share a key, and draw each run. */
function runs(item, indices, keyOf, draw) {
  const nodes = [];
  for (let start = 0, end = 1; start < indices.length; end++) {
    if (end < indices.length && keyOf(indices[end]) === keyOf(indices[start])) continue;
    nodes.push(draw(keyOf(indices[start]), indices.slice(start, end)));
    if (end < indices.length) nodes.push(indices[end] === indices[end - 1] + 1 ? gap(item, indices[end - 1]) : " ");
    start = end;
  }
  return nodes;
}

/** Words with the given marks highlighted. */
export function marked(protocol, item, indices = [...item.tokens.keys()], marks = protocol.marks) {
  const markAt = (index) => marks.find((mark) => item.spans[mark.name].includes(index));
  return runs(item, indices, markAt, (mark, run) => {
    if (!mark) return plain(item, run);
    const number = protocol.marks.indexOf(mark) + 1;
    const numbered = mark.label.endsWith(number) && number;
    return h("mark", { class: markClass(protocol, mark), title: mark.label, "data-number": numbered }, plain(item, run));
  });
}

/** A prompt, with each {mark} replaced by its words. */
export function filled(protocol, item, text) {
  return text.split(/\{(\w+)\}/).map((piece, n) => {
    const mark = n % 2 && protocol.marks.find(({ name }) => name === piece);
    if (!mark) return n % 2 ? `{${piece}}` : piece;
    return h("bdi", { dir: item.direction }, marked(protocol, item, item.spans[piece], [mark]));
  });
}

export function showPassage(protocol, item) {
  const events = protocol.marks.filter((mark) => mark.extent);
  // Each event wraps the next, so that a span's colour also covers the spaces within it.
  const draw = (indices, depth) => {
    if (depth === events.length) return marked(protocol, item, indices);
    const inside = (index) => item.spans[events[depth].extent].includes(index);
    return runs(item, indices, inside, (within, run) =>
      h("span", { class: within ? `within-${depth + 1}` : !depth && "outside" }, draw(run, depth + 1)));
  };
  const length = item.tokens.join(" ").length;
  const sentence = byId("sentence");
  sentence.dir = item.direction;
  sentence.className = classes("words", length > 340 ? "longer" : length > 150 && "long");
  sentence.replaceChildren(...draw([...item.tokens.keys()], 0));
  byId("events").replaceChildren(
    ...events.flatMap((mark) => [
      h("dt", { class: markClass(protocol, mark) }, mark.label),
      h("dd", { class: "words", dir: item.direction }, marked(protocol, item, item.spans[mark.extent], [mark])),
    ]),
  );
}
