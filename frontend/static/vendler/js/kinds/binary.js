export { Widget as default } from "./base.js";
