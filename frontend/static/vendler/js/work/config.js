// What the server told this page, and the prefix that keeps this member's keys in the browser's storage apart.
import { byId } from "../dom.js";
import { store } from "../store.js";

/** @type {Config} */
export const config = JSON.parse(byId("config").textContent);
export const study = `studies/${config.study}`;
export const prefix = `vendler:${config.study}:${config.member}:`;
export const thisTab = store(prefix, "sessionStorage");
