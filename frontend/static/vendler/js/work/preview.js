// Trying a protocol on a sample sentence. Nothing is sent or stored.
import { byId } from "../dom.js";
import { config } from "./config.js";
import { showGuidelines } from "./dialogs.js";
import { addTool, listen } from "./keys.js";
import { guardPointer } from "./pointer.js";
import { Sheet } from "./sheet.js";
import { loadKinds } from "./widgets.js";

const { protocol, item, guidelines } = config;
let sheet;

function start() {
  sheet = new Sheet(protocol, item, undefined, {
    onSubmit(body) {
      byId("status").textContent = `A study would store ${JSON.stringify(body)}`;
      start();
    },
  });
}

await loadKinds(config.kinds, protocol.questions);
if (protocol.context || protocol.show) {
  const context = await import("./context.js");
  await context.load();
  context.showAround(item, config.context);
}
byId("level").textContent = "Preview";
byId("progress").textContent = `${protocol.title}, on a sample sentence`;
byId("bar").hidden = true;
byId("item").hidden = false;
addTool("g", "Guidelines", () => showGuidelines(guidelines));
listen(() => sheet);
guardPointer();
start();
