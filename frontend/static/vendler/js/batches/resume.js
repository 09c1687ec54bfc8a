// At an open link, the browser remembers the way back to a person's own attempt.
import { store } from "../work/store.js";

const links = store("vendler:open-link:");
const { posting, own } = document.querySelector("[data-posting]").dataset;
const offer = document.getElementById("resume");

if (own) links.set(posting, own);
else if (offer && links.get(posting)) {
  offer.querySelector("a").href = links.get(posting);
  offer.hidden = false;
}
