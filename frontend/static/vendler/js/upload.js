// Sends the import form with a progress bar, which fetch cannot give.
const form = document.querySelector("form[data-upload]");
const [bar, alert, button] = ["progress", "[role=alert]", "button.primary"].map((s) => form.querySelector(s));

function fail(message) {
  Object.assign(alert, { textContent: message, hidden: false });
  bar.hidden = true;
  button.disabled = false;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new FormData(form);
  const megabytes = [...body.values()].reduce((sum, value) => sum + (value instanceof File ? value.size : 0), 0) / 2 ** 20;
  const limit = Number(form.dataset.upload) / 2 ** 20;
  if (megabytes > limit) {
    return fail(`This upload is too large: ${Math.ceil(megabytes)} MB, and the limit is ${limit} MB. Zip it, or split it.`);
  }
  alert.hidden = true;
  bar.hidden = false;
  button.disabled = true;
  const request = new XMLHttpRequest();
  request.open("POST", location.href);
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onerror = () => fail("The upload was interrupted, and nothing was stored. Try again.");
  request.onload = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    // The form's own error comes first: its page may also show why an earlier import failed.
    const reason = request.response?.querySelector(".errorlist") ?? request.response?.querySelector("[role=alert]:not([hidden])");
    fail(reason?.textContent ?? `The server refused the upload (status ${request.status}).`);
  };
  request.send(body);
});
