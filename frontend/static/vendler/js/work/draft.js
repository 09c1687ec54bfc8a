// The answers to one item while they are being given, and which step has the keys. No DOM.

export class Draft {
  constructor(protocol, item, { answers = {}, confidence = {} } = {}) {
    Object.assign(this, { protocol, item }, structuredClone({ answers, confidence }));
    this.settle();
    this.step = this.missing ?? this.steps[0];
  }

  isAsked(question) {
    return Object.entries(question.show_if).every(([parent, values]) => values.includes(this.answers[parent]));
  }

  get questions() {
    return this.protocol.questions.filter((question) => this.isAsked(question));
  }

  /** One step for each thing to give: a value, a bound, a revision or a confidence. */
  get steps() {
    return this.questions.flatMap((question) => {
      const parts = { range: ["lower", "upper"], revision: ["revision"] }[question.kind] ?? ["value"];
      return [...parts, ...(question.confidence ? ["confidence"] : [])].map((part) => ({ question, part }));
    });
  }

  /** The first step that has no value yet. */
  get missing() {
    return this.steps.find((step) => this.valueOf(step) === undefined);
  }

  get complete() {
    return !this.missing;
  }

  isAt(question, part) {
    return this.step?.question === question && (!part || this.step.part === part);
  }

  valueOf({ question: { name }, part }) {
    if (part === "confidence") return this.confidence[name];
    if (part === "lower" || part === "upper") return this.answers[name]?.[part === "lower" ? 0 : 1] ?? undefined;
    return this.answers[name];
  }

  markOf(question) {
    return this.protocol.marks.find(({ name }) => name === question.revises);
  }

  suggestion(question) {
    const cuts = this.item.suggestions[question.name] ?? {};
    const cut = Object.keys(question.show_if).map((parent) => cuts[this.answers[parent]]).find(Boolean);
    return cut ?? { kept: this.item.spans[this.markOf(question).extent], automatic: false };
  }

  /** Record a value and go on to the next step that needs one. */
  set(step, value) {
    const { question, part } = step;
    const changed = this.valueOf(step) !== value;
    // A confidence belongs to the answer that it was given for.
    const replaced = part === "lower" || (part === "value" && changed);
    if (replaced && question.name in this.answers) delete this.confidence[question.name];
    if (part === "confidence") this.confidence[question.name] = value;
    else if (part === "lower") this.answers[question.name] = [value];
    else if (part === "upper") this.answers[question.name] = inOrder(question, this.answers[question.name][0], value);
    else this.answers[question.name] = value;
    for (const child of changed && part === "value" ? this.protocol.questions : []) {
      // A revision belongs to the label that it was made for.
      if (child.kind === "revision" && question.name in child.show_if) delete this.answers[child.name];
    }
    this.settle();
    const steps = this.steps;
    const later = steps.slice(steps.findIndex((s) => s.question === question && s.part === part) + 1);
    const empty = (s) => this.valueOf(s) === undefined;
    const toConfirm = (s) =>
      s.part === "revision" ? !(changed && this.suggestion(s.question).automatic) : s.question === question;
    // With nothing missing the steps come in order, so that a reopened item can be typed over from its start.
    this.step = later.find((s) => empty(s) || toConfirm(s)) ?? this.missing ?? later.find((s) => s.part !== "revision");
  }

  /** Drop abandoned branches with their confidences, and open revisions at their suggestion. */
  settle() {
    for (const question of this.protocol.questions) {
      if (!this.isAsked(question)) {
        delete this.answers[question.name];
        delete this.confidence[question.name];
      } else if (question.kind === "revision") {
        this.answers[question.name] ??= this.suggestion(question).kept;
      }
    }
  }

  move(by) {
    const steps = this.steps;
    const at = this.step ? steps.findIndex((s) => this.isAt(s.question, s.part)) : steps.length;
    let to = Math.max(at + by, 0);
    // An upper bound is given right after its lower one.
    if (steps[to]?.part === "upper") to += by;
    this.step = steps[to] ?? this.step;
  }
}

function inOrder(question, ...bounds) {
  const rank = (value) => question.options.findIndex((option) => option.value === value);
  return bounds.sort((a, b) => rank(a) - rank(b));
}
