// A crowd platform shows an error if finished work is submitted twice, so a double click sends a worker's form once.
const WAIT = 5000; // In ms. After this, allow another try, since the first may have been cut off.
let sent = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.target.closest("dialog, .work")) return;
  if (event.timeStamp - sent < WAIT) event.preventDefault();
  else sent = event.timeStamp;
});

addEventListener("pageshow", () => (sent = -Infinity));
