// Tell the server which new letters the page has shown. If that fails, they are simply new next time too.
const form = document.forms.namedItem("shown");
if (form) navigator.sendBeacon(location.pathname, new FormData(form));
