/** A map in the browser's storage. With "sessionStorage" it belongs to one tab. If it is off or full, nothing is kept. */
export function store(prefix, area = "localStorage") {
  const attempt = (action, otherwise) => {
    try {
      return action(window[area]);
    } catch {
      return otherwise;
    }
  };
  return {
    get: (key) => attempt((storage) => JSON.parse(storage.getItem(prefix + key)) ?? undefined),
    set: (key, value) => attempt((storage) => storage.setItem(prefix + key, JSON.stringify(value))),
    delete: (key) => attempt((storage) => storage.removeItem(prefix + key)),
    keys: () => attempt(Object.keys, []).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
  };
}
