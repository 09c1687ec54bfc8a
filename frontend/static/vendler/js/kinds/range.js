// The least and the most on one scale of options. The answer is [lower, upper].
import { h } from "../dom.js";
import { Widget } from "./base.js";

const CAPTIONS = { lower: "First the least…", upper: "…then the most (it may be the same)" };

export default class Range extends Widget {
  parts = ["lower", "upper"];
  style = "scale";
  rank = (bound) => this.options.findIndex(({ value }) => value === bound);

  valueAt(part) {
    return this.answer?.[this.parts.indexOf(part)] ?? undefined;
  }

  record(part, value) {
    this.answer = part === "lower" ? [value] : [this.answer[0], value].sort((a, b) => this.rank(a) - this.rank(b));
  }

  /** @param {Controls} controls */
  draw({ part, choose }) {
    const [lower, upper] = (this.answer ?? []).map(this.rank);
    const buttons = this.options.map((option, n) =>
      this.button(option, choose, {
        class: n > lower && n < upper && "between",
        "aria-pressed": n === lower || n === upper,
        "data-twice": part === "upper" && n === lower, // A second click here is meant, so pointer.js lets it through.
      }));
    return [part && h("span", {}, CAPTIONS[part]), buttons];
  }

  inWords() {
    return [...new Set(this.answer)].map((bound) => super.inWords(bound)).join(" to ");
  }
}
