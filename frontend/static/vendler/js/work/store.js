// What must survive a reload: answers on their way, and the one being given.

/** A map by lease id in the browser's storage. Frames with cookies blocked have none, and keep nothing. */
export function store(prefix) {
  const attempt = (action, otherwise) => {
    try {
      return action();
    } catch {
      return otherwise;
    }
  };
  const get = (lease) => attempt(() => JSON.parse(localStorage.getItem(prefix + lease)) ?? undefined);
  return {
    get,
    set: (lease, value) => attempt(() => localStorage.setItem(prefix + lease, JSON.stringify(value))),
    delete: (lease) => attempt(() => localStorage.removeItem(prefix + lease)),
    leases: () =>
      attempt(() => Object.keys(localStorage), [])
        .filter((key) => key.startsWith(prefix))
        .map((key) => key.slice(prefix.length)),
  };
}
