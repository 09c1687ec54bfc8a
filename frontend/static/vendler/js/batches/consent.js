// Offers the sentence that a consent text needs before anything is counted. The server decides whether it is there.
import { byId } from "../dom.js";

const [setting, consent, offer] = ["id_counts_signs", "id_consent", "offer"].map(byId);
const sentence = offer.querySelector("q").textContent;
const button = offer.querySelector("button");
const hasSentence = () => consent.value.replace(/\s+/g, " ").toLowerCase().includes(sentence.toLowerCase());
const update = () => (offer.hidden = !setting.checked || hasSentence());

button.hidden = false;
button.addEventListener("click", () => {
  if (!hasSentence()) consent.value = `${consent.value.trimEnd()}\n\n${sentence}`.trimStart();
  update();
  consent.focus();
  consent.scrollTop = consent.scrollHeight;
});
setting.addEventListener("change", update);
consent.addEventListener("input", update);
addEventListener("pageshow", update);
update();
