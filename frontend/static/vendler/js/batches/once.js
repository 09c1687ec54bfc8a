// A platform answers a second hand-back with an error, so a double click sends a worker's form only once.
const WAIT = 5000; // After this, the first try may have been cut off.
let sent = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.target.closest("dialog, .work")) return;
  if (event.timeStamp - sent < WAIT) event.preventDefault();
  else sent = event.timeStamp;
});

addEventListener("pageshow", () => (sent = -Infinity));
