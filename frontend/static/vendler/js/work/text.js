// Drawing an item's words. Everything is by token index, so no character offset can slip.
import { byId, classes, h } from "../dom.js";

/** What stands between two shown words: a space, unless they are neighbours with none between them in the source. */
export const gap = (item, index, next) => (next === index + 1 && item.glued.includes(index) ? "" : " ");
export const markClass = (protocol, mark) => `mark-${protocol.marks.indexOf(mark) + 1}`;

const joinAt = (item, index) => item.joined?.find(([first, end]) => first <= index && index < end);

/** The tokens that are written as one word with this one, as "In" and "dem" are in "Im". */
export function writtenWord(item, index) {
  const [first, end] = joinAt(item, index) ?? [index, index + 1];
  return Array.from({ length: end - first }, (_, n) => first + n);
}

/** A word is as it was written if all its tokens are there. A part of it is shown as that token. */
export const plain = (item, indices) =>
  indices.map((index, n) => {
    const join = joinAt(item, index);
    const whole = join && writtenWord(item, index).every((part) => indices.includes(part));
    if (whole && index > join[0]) return "";
    return (n ? gap(item, indices[n - 1], index) : "") + (whole ? join[2] : item.tokens[index]);
  }).join("");

/** Split indices into runs that share a key, and draw each run. */
export function runs(item, indices, keyOf, draw) {
  const nodes = [];
  for (let start = 0, end = 1; start < indices.length; end++) {
    if (end < indices.length && keyOf(indices[end]) === keyOf(indices[start])) continue;
    nodes.push(draw(keyOf(indices[start]), indices.slice(start, end)));
    if (end < indices.length) nodes.push(gap(item, indices[end - 1], indices[end]));
    start = end;
  }
  return nodes;
}

/** Words with the given marks highlighted. @param {Protocol} protocol @param {Item} item */
export function marked(protocol, item, indices = [...item.tokens.keys()], marks = protocol.marks) {
  const markOn = (index) => marks.find((mark) => item.spans[mark.name].includes(index));
  // A mark on a part of a written word covers all of it. Only two marks in one word take it apart.
  const markAt = (index) => markOn(index) ?? writtenWord(item, index).map(markOn).find(Boolean);
  return runs(item, indices, markAt, (mark, run) => {
    if (!mark) return plain(item, run);
    const number = protocol.marks.indexOf(mark) + 1;
    const numbered = mark.label.endsWith(`${number}`) && number;
    return h("mark", { class: markClass(protocol, mark), title: mark.label, "data-number": numbered }, plain(item, run));
  });
}

/** A prompt, with each {mark} replaced by its words. @param {Protocol} protocol @param {Item} item */
export function filled(protocol, item, text) {
  return text.split(/\{(\w+)\}/).map((piece, n) => {
    const mark = n % 2 && protocol.marks.find(({ name }) => name === piece);
    if (!mark) return n % 2 ? `{${piece}}` : piece;
    return h("bdi", { dir: item.direction }, marked(protocol, item, item.spans[piece], [mark]));
  });
}

export function showPassage(protocol, item) {
  const events = protocol.marks.filter((mark) => mark.extent);
  // One level of elements for each event, nested, so that an event's colour also covers the spaces between its words.
  const draw = (indices, depth) => {
    if (depth === events.length) return marked(protocol, item, indices);
    const inside = (index) => writtenWord(item, index).some((part) => item.spans[events[depth].extent].includes(part));
    return runs(item, indices, inside, (within, run) =>
      h("span", { class: within ? `within-${depth + 1}` : !depth && "outside" }, draw(run, depth + 1)));
  };
  const length = item.tokens.join(" ").length;
  const sentence = byId("sentence");
  sentence.dir = item.direction;
  sentence.dataset.item = item.id;
  sentence.className = classes("words", length > 340 ? "longer" : length > 150 && "long");
  sentence.replaceChildren(...draw([...item.tokens.keys()], 0));
  byId("events").replaceChildren(
    ...events.flatMap((mark) => [
      h("dt", { class: markClass(protocol, mark) }, mark.label),
      h("dd", { class: "words", dir: item.direction }, marked(protocol, item, item.spans[mark.extent], [mark])),
    ]),
  );
}
