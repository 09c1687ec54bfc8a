// Which words the keyboard has chosen. No DOM.
import { writtenWord } from "../work/text.js";

export const sorted = (indices) => [...new Set(indices)].sort((a, b) => a - b);

/** What can be pointed at, each a list of tokens. A written word is taken apart on request, or if a span has only a part. */
export function wordsOf(item, spans, apart) {
  const isCut = (word) => spans.some(({ tokens }) => new Set(word.map((index) => tokens.includes(index))).size > 1);
  return [...item.tokens.keys()].flatMap((index) => {
    const word = writtenWord(item, index);
    if (word.length === 1 || apart || isCut(word)) return [[index]];
    return index === word[0] ? [word] : [];
  });
}

export class Selection {
  /** A token of the word that the cursor is on, and of the word where a stretch began. @type {number | undefined} */
  cursor;
  /** @type {number | undefined} */
  anchor;
  /** Tokens that are kept chosen while the cursor moves on, for a span with a gap. @type {number[]} */
  held = [];

  /** @param {number[][]} words */
  constructor(words) {
    this.words = words;
  }

  placeOf(token) {
    return this.words.findIndex((word) => word.includes(token));
  }

  /** The tokens from the word of one token to that of another. */
  between(one, other) {
    const places = [this.placeOf(one), this.placeOf(other)];
    return this.words.slice(Math.min(...places), Math.max(...places) + 1).flat();
  }

  get stretch() {
    return this.cursor === undefined ? [] : this.between(this.anchor ?? this.cursor, this.cursor);
  }

  get tokens() {
    return sorted([...this.held, ...this.stretch]);
  }

  /** Whether there is more to it than a cursor, and so something to lose. */
  get isBegun() {
    return this.held.length > 0 || (this.anchor !== undefined && this.placeOf(this.anchor) !== this.placeOf(this.cursor));
  }

  moveTo(place, extend = false) {
    this.anchor = extend ? (this.anchor ?? this.cursor ?? 0) : undefined;
    this.cursor = this.words[Math.max(0, Math.min(place, this.words.length - 1))][0];
  }

  /** The first step, in either direction, shows the cursor at that end of the text. */
  step(by, extend = false) {
    const from = this.cursor === undefined ? (by > 0 ? Number(extend) - 1 : this.words.length) : this.placeOf(this.cursor);
    this.moveTo(from + by, extend);
  }

  /** Keep the stretch chosen, or let go of it if it is kept already. */
  hold() {
    const { stretch, held } = this;
    this.held = stretch.every((index) => held.includes(index)) ? held.filter((index) => !stretch.includes(index)) : this.tokens;
    this.anchor = undefined;
  }

  collapse() {
    this.held = [];
    this.anchor = undefined;
  }
}
