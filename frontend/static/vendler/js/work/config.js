// What the server told this page, and this member's corner of the browser's storage.
import { byId } from "../dom.js";
import { store } from "../store.js";

export const config = JSON.parse(byId("config").textContent);
export const study = `studies/${config.study}`;
export const prefix = `vendler:${config.study}:${config.member}:`;
export const thisTab = store(prefix, "sessionStorage");
