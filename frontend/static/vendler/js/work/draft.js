// The answers to one item while they are being given, and the current step, which gets the keys. No DOM.
import { Confidence } from "./confidence.js";
import { widgetsOf } from "./widgets.js";

/** @param {Step} step */
const isEmpty = ({ widget, part }) => widget.valueAt(part) === undefined;

export class Draft {
  /** @param {Protocol} protocol @param {Item} item */
  constructor(protocol, item, { answers = {}, confidence = {} } = {}) {
    this.answers = structuredClone(answers);
    this.confidence = structuredClone(confidence);
    this.widgets = widgetsOf(protocol, item, this.answers).flatMap((widget) =>
      widget.question.confidence ? [widget, new Confidence(protocol, item, widget.question, this.confidence)] : widget);
    this.everyStep = this.widgets.flatMap((widget) => widget.parts.map((part) => ({ widget, part })));
    // With a single thing to choose, the choice needs no Enter to save it.
    const choices = this.everyStep.filter(({ widget }) => !widget.editable);
    this.oneKey = choices.length === 1 && choices[0] === this.everyStep[0];
    this.settle();
    // That choice's keys work at every step, so an item that is reopened can start at its editor.
    this.step = this.missing ?? this.steps.at(this.oneKey ? -1 : 0);
  }

  /** @param {Question} question */
  isAsked({ show_if }) {
    return Object.entries(show_if).every(([parent, values]) => values.includes(this.answers[parent]));
  }

  /** One step for each thing to give, in the questions that are asked. @returns {Step[]} */
  get steps() {
    return this.everyStep.filter(({ widget }) => this.isAsked(widget.question));
  }

  /** The first step that has no value yet. Without one, the draft can be saved. */
  get missing() {
    return this.steps.find(isEmpty);
  }

  /** Whether Enter at an editor leads on to another step. Otherwise it saves. */
  get goesOn() {
    const { step, steps } = this;
    return step?.widget.editable && (this.missing || steps.slice(steps.indexOf(step) + 1).some(({ widget }) => widget.editable));
  }

  /** The steps that an option's key may be meant for. Until the next question is current, a key corrects the last. */
  get listening() {
    const { step, steps } = this;
    if (this.oneKey) return [steps[0]];
    const last = step ?? steps[steps.length - 1];
    const [first] = steps.filter((other) => other.widget.question === last.widget.question);
    return last.widget instanceof Confidence ? [last, first] : [step ?? first];
  }

  /** Record a value and go on to the next step that needs attention, or to none. @param {Step} step */
  set(step, value) {
    const { widget, part } = step;
    const { question, answer: before } = widget;
    const changed = widget.valueAt(part) !== value;
    widget.record(part, value);
    if (widget.answer !== before && part === widget.parts[0] && !(widget instanceof Confidence)) {
      // A confidence, and whatever began as a suggestion, belong to the answer that they were given for.
      if (before !== undefined) delete this.confidence[question.name];
      const children = this.widgets.filter((other) => question.name in other.question.show_if);
      for (const child of children) if (child.suggestion()) child.answer = undefined;
    }
    this.settle();
    const later = this.steps.slice(this.steps.indexOf(step) + 1);
    const toConfirm = ({ widget: other }) =>
      other.editable ? !(changed && other.suggestion()?.automatic) : other.question === question;
    // With nothing missing the steps come in order, so that a reopened item can be typed over from its start.
    this.step = later.find((s) => isEmpty(s) || toConfirm(s)) ?? this.missing ?? later.find((s) => !s.widget.editable);
  }

  /** Drop the answers to questions that are no longer asked, and start the others at their suggestion, if any. */
  settle() {
    for (const widget of this.widgets) {
      widget.answer = this.isAsked(widget.question) ? (widget.answer ?? widget.suggestion()?.answer) : undefined;
    }
  }

  /** Go one answer down (1) or up (-1). An answer in several parts is always given from its first. */
  move(by) {
    const { steps } = this;
    let to = Math.max((this.step ? steps.indexOf(this.step) : steps.length) + by, 0);
    while (steps[to] && steps[to].part !== steps[to].widget.parts[0]) to += by;
    this.step = steps[to] ?? this.step;
  }
}
