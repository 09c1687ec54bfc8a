// At an open link, the browser remembers the tokens of the attempts made in it. Several people may share it,
// so it shows none of them: the server picks those that belong to the name which is typed.
import { byId } from "../dom.js";
import { store } from "../store.js";

const MAX_REMEMBERED = 200;
const links = store("vendler:open-link:");
const { posting, own } = document.querySelector("[data-posting]").dataset;

// Release 0.1 kept one address, /crowd/work/TOKEN/.
const remembered = () => [links.get(posting) ?? []].flat().map((entry) => entry.split("/").at(-2) ?? entry);
// An attempt can get several tokens, which differ after the first dot.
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
  // Also when the Back button restores the page.
  const offer = () => {
    for (const field of document.getElementsByName("remembered")) field.value = remembered().join(" ");
    for (const part of document.querySelectorAll("[data-way-back]")) part.hidden = !remembered().length;
  };
  offer();
  addEventListener("pageshow", offer);
}
