// One of the options. Where they are too many for keys, it is found by typing.
import { isLong, Widget } from "./base.js";

let finding;

export default class Choice extends Widget {
  static async load(questions) {
    if (questions.some(isLong)) await (finding = await import("../work/finder.js")).load();
  }

  /** @param {Controls} controls */
  draw(controls) {
    return isLong(this.question) ? finding.drawChoice(this, controls) : super.draw(controls);
  }
}
