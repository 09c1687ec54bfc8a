// Making a ruling from the pieces of several answers: the spans or options that are ticked.
import { h } from "../dom.js";
import { SetWidget } from "../kinds/sets.js";
import { widgetsOf } from "../work/widgets.js";

/** `groups` are the opinions that share a column, and `authors(opinions)` names them. @param {Opinion[][]} groups */
export function picker(protocol, item, groups, authors) {
  const opinions = groups.flat();
  const sets = widgetsOf(protocol, item, {}).filter((widget) => widget instanceof SetWidget).flatMap((widget) => {
    const { name } = widget.question;
    const pieces = widget.whole(opinions.flatMap(({ answers }) => answers[name] ?? []));
    const backers = pieces.map((piece) => opinions.filter(({ answers }) => widget.has(piece, answers[name] ?? [])));
    if (backers.every(({ length }) => length === opinions.length)) return [];
    const ticks = pieces.map(() => h("input", { type: "checkbox" }));
    const node = h("fieldset", {},
      h("legend", {}, protocol.questions.length > 1 && widget.caption(), `Or tick ${widget.noun}s from several answers`),
      h("div", { class: "pieces" }, pieces.map((piece, n) =>
        h("label", { class: "piece" }, ticks[n], " ", widget.drawPiece(piece), h("small", {}, authors(backers[n]))))));
    return [{ widget, name, pieces, ticks, node }];
  });
  let base;
  const asked = () => sets.filter(({ name }) => name in base);
  const ticked = ({ pieces, ticks }) => pieces.filter((_, n) => ticks[n].checked);
  const changed = () => asked().filter((set) => set.pieces.some((piece, n) => set.ticks[n].checked !== set.widget.has(piece, base[set.name])));
  return {
    node: h("div", { class: "picking" }, sets.map(({ node }) => node)),
    /** Tick what one answer has. It also supplies the answers to the other questions. */
    startFrom(answers) {
      base = answers;
      for (const { widget, name, pieces, ticks, node } of sets) {
        node.hidden = !(name in answers);
        ticks.forEach((tick, n) => (tick.checked = widget.has(pieces[n], answers[name] ?? [])));
      }
    },
    /** Undefined while the ticks are those of that answer. */
    answers: () => (changed().length ? { ...base, ...Object.fromEntries(changed().map((set) => [set.name, ticked(set)])) } : undefined),
    problem: () => changed().map((set) => set.widget.problemWith(ticked(set).length)).find(Boolean),
  };
}
