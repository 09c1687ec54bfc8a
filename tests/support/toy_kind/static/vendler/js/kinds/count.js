// A toy kind of question. The answer is a whole number from 0 to 9, given by that digit's key or button.
import { Widget } from "./base.js";

export default class Count extends Widget {
  options = Array.from({ length: 10 }, (_, value) => ({ value, key: `${value}`, label: `${value}` }));
}
