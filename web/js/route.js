// Everything that picks what is shown lives after the "#", so any view can be linked to, and the
// page works under any path prefix and from a file.

/** @typedef {Record<string, string>} Route */

/** @returns {Route} */
export function readRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** Empty values are left out. @param {Route} route */
export function routeLink(route) {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/** The choice that the route names, or else the first.
 * @template {{id: string}} T @param {T[]} choices @param {string | undefined} id @returns {T} */
export function chosen(choices, id) {
  return choices.find((choice) => choice.id === id) ?? choices[0];
}
