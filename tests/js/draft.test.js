// The answer sheet's state: which answers stand, and which step is current, after each thing that a person does.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Draft } from "../../frontend/static/vendler/js/work/draft.js";
import { loadKinds, summary } from "../../frontend/static/vendler/js/work/widgets.js";

const KINDS = ["choice", "binary", "ordinal", "range", "revision"];
const urlOf = (kind) => new URL(`../../frontend/static/vendler/js/kinds/${kind}.js`, import.meta.url).href;
await loadKinds(Object.fromEntries(KINDS.map((kind) => [kind, urlOf(kind)])));

const ITEM = {
  tokens: ["The", "crew", "left", "at", "dawn", "."],
  glued: [4],
  direction: "ltr",
  spans: { verb: [2], event: [0, 1, 2, 3, 4, 5] },
  suggestions: { cut: { low: { kept: [1, 2], automatic: false }, mid: { kept: [2], automatic: true } } },
};
const OPTIONS = ["low", "mid", "high"].map((value, n) => ({ value, key: `${n + 1}`, label: value.toUpperCase() }));

const ask = (name, kind, more) => ({ name, kind, options: OPTIONS, show_if: {}, confidence: false, ...more });
const protocolOf = (questions) => ({ marks: [{ name: "verb", label: "Verb", extent: "event" }], questions });
const draftOf = (questions, earlier) => new Draft(protocolOf(questions), ITEM, earlier);

const CUT = ask("cut", "revision", { options: [], revises: "verb", show_if: { size: ["low", "mid"] } });
const SURE = { confidence: true };

/** A step as "question:part", where a confidence is "question:confidence". */
const nameOf = (step) =>
  step && `${step.widget.question.name}:${step.widget.style === "confidence" ? "confidence" : step.part}`;
const setAt = (draft, name, value) => draft.set(draft.steps.find((step) => nameOf(step) === name), value);

/** Give each value at the step that is current by then. */
function give(draft, ...values) {
  for (const value of values) draft.set(draft.step, value);
  return draft;
}

test("steps come in order, and the draft can be saved after the last", () => {
  const draft = draftOf([ask("size", "choice", SURE), ask("time", "range")]);
  const visited = ["mid", 4, "low", "high"].map((value) => {
    const name = nameOf(draft.missing);
    assert.equal(nameOf(draft.step), name);
    give(draft, value);
    return name;
  });
  assert.deepEqual(visited, ["size:value", "size:confidence", "time:lower", "time:upper"]);
  assert.deepEqual([draft.answers, draft.confidence], [{ size: "mid", time: ["low", "high"] }, { size: 4 }]);
  assert.deepEqual([draft.step, draft.missing], [undefined, undefined]);
});

test("zero is an answer", () => {
  const options = [1, 0].map((value) => ({ value, key: `${value}`, label: `${value}` }));
  const draft = give(draftOf([ask("real", "binary", { options })]), 0);
  assert.deepEqual([draft.answers, draft.missing], [{ real: 0 }, undefined]);
});

test("a range is put in the order of its scale, and a new lower bound starts it again", () => {
  const draft = give(draftOf([ask("time", "range", SURE)]), "high", "mid", 5);
  assert.deepEqual(draft.answers.time, ["mid", "high"]);
  setAt(draft, "time:lower", "mid");
  assert.deepEqual([draft.answers, draft.confidence, nameOf(draft.step)], [{ time: ["mid"] }, {}, "time:upper"]);
});

test("a confidence goes when its answer changes, and only then", () => {
  const draft = draftOf([ask("size", "ordinal", SURE)]);
  setAt(draft, "size:confidence", 2);
  setAt(draft, "size:value", "low");
  setAt(draft, "size:value", "low");
  assert.deepEqual(draft.confidence, { size: 2 });
  setAt(draft, "size:confidence", 3);
  assert.deepEqual(draft.confidence, { size: 3 });
  setAt(draft, "size:value", "mid");
  assert.deepEqual(draft.confidence, {});
});

test("a branch that is left loses its answers and confidences, at every depth", () => {
  const child = ask("child", "choice", { ...SURE, show_if: { size: ["low"] } });
  const draft = draftOf([ask("size", "choice"), child, ask("last", "choice", { show_if: { child: ["mid"] } })]);
  give(draft, "low", "mid", 3, "high");
  assert.deepEqual(draft.answers, { size: "low", child: "mid", last: "high" });
  setAt(draft, "size:value", "high");
  assert.deepEqual([draft.answers, draft.confidence], [{ size: "high" }, {}]);
});

test("a revision starts at its suggestion, which must be confirmed unless it is automatic", () => {
  const after = (size) => give(draftOf([ask("size", "choice"), CUT]), size);
  assert.deepEqual([after("low").answers.cut, nameOf(after("low").step)], [[1, 2], "cut:value"]);
  assert.deepEqual([after("mid").answers.cut, after("mid").step], [[2], undefined]);
  assert.deepEqual(draftOf([{ ...CUT, show_if: {} }]).answers.cut, ITEM.spans.event);
});

test("an edited revision stays with the same label, and goes with another", () => {
  const draft = draftOf([ask("size", "choice"), CUT], { answers: { size: "mid", cut: [2, 3] } });
  setAt(draft, "size:value", "mid");
  assert.deepEqual([draft.answers.cut, nameOf(draft.step)], [[2, 3], "cut:value"]);
  setAt(draft, "size:value", "low");
  assert.deepEqual(draft.answers.cut, [1, 2]);
});

test("a reopened item is typed over from its start, and the earlier answer is left alone", () => {
  const earlier = { answers: { size: "low", depth: "low" }, confidence: { size: 1 } };
  const before = structuredClone(earlier);
  const draft = give(draftOf([ask("size", "choice", SURE), ask("depth", "choice")], earlier), "mid", 5, "high");
  assert.deepEqual([draft.answers, draft.confidence], [{ size: "mid", depth: "high" }, { size: 5 }]);
  assert.deepEqual(earlier, before);
});

test("the arrows pass over an upper bound and stop at the ends", () => {
  const draft = draftOf([ask("time", "range"), ask("size", "choice")]);
  const visited = [-1, 1, 1, -1].map((by) => (draft.move(by), nameOf(draft.step)));
  assert.deepEqual(visited, ["time:lower", "size:value", "size:value", "time:lower"]);
});

test("one key saves only where there is a single thing to choose", () => {
  const size = ask("size", "choice");
  for (const questions of [[size], [size, CUT]]) assert.equal(draftOf(questions).oneKey, true);
  const others = [[size, ask("depth", "choice")], [ask("time", "range")], [{ ...CUT, ...SURE, show_if: {} }]];
  for (const questions of others) assert.equal(draftOf(questions).oneKey, false);
});

test("an option's key still corrects an answer while its confidence is asked", () => {
  const draft = give(draftOf([ask("size", "choice", SURE), ask("depth", "choice")]), "low");
  assert.deepEqual(draft.listening.map(nameOf), ["size:confidence", "size:value"]);
  assert.deepEqual(give(draft, 3).listening.map(nameOf), ["depth:value"]);
  assert.deepEqual(give(draft, "mid").listening.map(nameOf), ["depth:value"]);
});

test("each kind puts its answer in words", () => {
  const protocol = protocolOf([ask("size", "choice"), CUT, ask("time", "range"), ask("unasked", "choice")]);
  const words = (time) => summary(protocol, ITEM, { size: "low", cut: [1, 2, 4, 5], time });
  assert.equal(words(["low", "high"]), "LOW · “crew left dawn.” · LOW to HIGH");
  assert.equal(words(["mid", "mid"]), "LOW · “crew left dawn.” · MID");
});
