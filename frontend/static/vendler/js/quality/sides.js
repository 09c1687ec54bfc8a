// The content of one column, where answers stand side by side.
import { h } from "../dom.js";
import { widgetsOf } from "../work/widgets.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** One person's answers, marked where they depart from `base`. */
export function answerList(protocol, item, answers, base, differs = (name) => !same(answers[name], base[name])) {
  const widgets = widgetsOf(protocol, item, answers);
  const named = widgets.filter(({ question }) => !question.revises).length > 1;
  const row = (widget) => widget.compared(base[widget.question.name], { named, differs: differs(widget.question.name) });
  return h("ul", { class: "answers" }, widgets.filter(({ answer }) => answer !== undefined).map(row));
}

export const quote = (text) => text && h("blockquote", { dir: "auto" }, text);
