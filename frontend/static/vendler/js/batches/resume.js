// Lets a worker who came by a public link get back to their work: the browser remembers each attempt's token. Several
// people may share a browser, so no token is shown. The server picks those that belong to the name which is typed.
import { byId } from "../dom.js";
import { store } from "../store.js";

const MAX_REMEMBERED = 200;
const links = store("vendler:open-link:");
const { posting, own } = document.querySelector("[data-posting]").dataset;

// Release 0.1 stored one address, /crowd/work/TOKEN/, in place of a list of tokens. Both are read.
const remembered = () => [links.get(posting) ?? []].flat().map((entry) => entry.split("/").at(-2) ?? entry);
// The tokens of other attempts. One attempt can get several, which are the same up to the first dot.
const others = () => remembered().filter((token) => token.split(".")[0] !== own.split(".")[0]);

if (own) {
  links.set(posting, [own, ...others()].slice(0, MAX_REMEMBERED));
  const forget = byId("forget");
  forget.hidden = !remembered().length;
  forget.querySelector("button").addEventListener("click", () => {
    links.set(posting, others());
    forget.textContent = "Forgotten. Keep your code or this page's address, and close the tab.";
  });
} else {
  // Run again on `pageshow`, since the Back button may restore the page from before a token was stored.
  const offer = () => {
    for (const field of document.getElementsByName("remembered")) field.value = remembered().join(" ");
    for (const part of document.querySelectorAll("[data-way-back]")) part.hidden = !remembered().length;
  };
  offer();
  addEventListener("pageshow", offer);
}
