// How sure the person is of an answer: a step of its own, which any kind of question can have.
import { h } from "../dom.js";
import { Widget } from "../kinds/base.js";

const SURENESS = ["Not at all sure", "Not very sure", "Somewhat sure", "Very sure", "Completely sure"];

export class Confidence extends Widget {
  options = SURENESS.map((help, n) => ({ value: n + 1, key: `${n + 1}`, label: `${n + 1}`, help }));
  style = "confidence";
  label = "How sure are you, from 1 (not at all) to 5 (completely)?";

  draw({ choose }) {
    const buttons = this.options.map(({ value, label, help }) => {
      const aria = { "aria-label": `${label}: ${help}`, "aria-pressed": value === this.answer };
      return h("button", { type: "button", title: help, ...aria, onclick: () => choose(value) }, label);
    });
    return [h("span", {}, "Unsure"), buttons, h("span", {}, "Sure")];
  }
}
