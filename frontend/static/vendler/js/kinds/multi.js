// Any number of the options. The answer lists their values in the protocol's order.
import { classes, h } from "../dom.js";
import { isLong } from "./base.js";
import { SetWidget } from "./sets.js";

export default class Multi extends SetWidget {
  noun = "option";
  nothing = "None of these";
  style = classes("multi", !isLong(this.question) && this.question.options.some(({ help }) => help) && "explained");

  toggle(value) {
    this.change(this.has(value) ? this.without(value) : [...(this.question.most === 1 ? [] : this.pieces), value]);
  }

  /** @param {Controls} controls */
  draw(controls) {
    this.prepare(controls, { pick: (value) => this.toggle(value), isChosen: (value) => this.has(value) });
    const keyed = this.question.options.filter(({ key }) => key);
    this.buttons = new Map(keyed.map((option) => [option.value, this.tick(option)]));
    this.found = h("div", { class: "found" });
    this.paint();
    return [[...this.buttons.values()], this.found, this.none, this.finder?.node, this.tally];
  }

  /** @param {Option} option */
  tick(option) {
    return this.button(option, this.clicked((value) => this.toggle(value)), { class: "tick", "aria-pressed": true });
  }

  paint() {
    super.paint();
    this.buttons?.forEach((button, value) => button.setAttribute("aria-pressed", `${this.has(value)}`));
    const unkeyed = this.question.options.filter(({ key, value }) => !key && this.has(value));
    this.found?.replaceChildren(...unkeyed.map((option) => this.tick(option)));
  }

  press(key, shift) {
    const option = this.question.options.find((one) => one.key === key);
    if (!option) return super.press(key, shift);
    this.toggle(option.value);
    return true;
  }
}
