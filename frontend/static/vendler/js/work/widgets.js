// Finds the widget for each question. js/kinds/base.js says what a widget does.

/** @type {Record<string, typeof import("../kinds/base.js").Widget>} */
const kinds = {};

/** `urls` has the address of each kind's module, by the kind's name. @param {Question[]} questions */
export const loadKinds = (urls, questions = []) =>
  Promise.all(Object.entries(urls).map(async ([name, url]) => {
    kinds[name] = (await import(url)).default;
    await kinds[name].load(questions.filter(({ kind }) => kind === name));
  }));

/** @param {Protocol} protocol @param {Item} item @param {Answers} answers */
export const widgetsOf = (protocol, item, answers) =>
  protocol.questions.map((question) => new kinds[question.kind](protocol, item, question, answers));

export const summary = (protocol, item, answers) =>
  widgetsOf(protocol, item, answers).flatMap((widget) => (widget.answer === undefined ? [] : widget.inWords())).join(" · ");
