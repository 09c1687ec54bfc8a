// Answers side by side, with the words in which two revisions differ picked out.
import { h } from "../dom.js";
import { inWords } from "../work/text.js";

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** The event with its struck words crossed out. Words that `other` treats otherwise are highlighted. */
function revision(protocol, item, question, kept, other = kept) {
  const { extent } = protocol.marks.find(({ name }) => name === question.revises);
  return item.spans[extent].map((index) => {
    const stays = kept.includes(index);
    const differs = stays !== other.includes(index);
    const word = h(stays ? (differs ? "ins" : "span") : "del", { class: differs && "differs" }, item.tokens[index]);
    return [word, item.glued.includes(index) && item.spans[extent].includes(index + 1) ? "" : " "];
  });
}

/** One person's answers, marked where they depart from `base`. */
export function answerList(protocol, item, answers, base, differs = ({ name }) => !same(answers[name], base[name])) {
  const named = protocol.questions.filter(({ kind }) => kind !== "revision").length > 1;
  const row = (question) => {
    const { name, kind } = question;
    if (kind === "revision") {
      return h("li", { class: "revision-answer", dir: item.direction }, revision(protocol, item, question, answers[name], base[name]));
    }
    return h("li", {}, named && h("span", { class: "muted" }, `${name.replaceAll("_", " ")}: `),
      h("span", { class: differs(question) && "differs" }, inWords(item, question, answers[name])));
  };
  return h("ul", { class: "answers" }, protocol.questions.filter(({ name }) => name in answers).map(row));
}

export const quote = (text) => text && h("blockquote", { dir: "auto" }, text);
