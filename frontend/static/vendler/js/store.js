// What must survive a reload: requests on their way, and the answer being given.

/**
 * A map in the browser's storage, mostly by lease id. With "sessionStorage" it belongs to one tab.
 * Frames with cookies blocked have no storage, and keep nothing.
 */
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
    leases: () =>
      attempt(Object.keys, [])
        .filter((key) => key.startsWith(prefix))
        .map((key) => key.slice(prefix.length)),
  };
}
