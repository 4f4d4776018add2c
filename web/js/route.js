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

/** @type {Map<string, Route>} how the reader left each view of a job's kind */
const leftViews = new Map();

/** @param {Route} route */
function viewName({ job, handle, view }) {
  return routeLink({ job, handle, view });
}

/** @param {Route} route with its job, kind and view spelled out */
export function rememberView(route) {
  leftViews.set(viewName(route), route);
}

/** To a view as the reader left it, with its filter, its order and its open row.
 * @param {Route} place a job, kind and view @param {Route} [changes] */
export function viewLink(place, changes) {
  return routeLink({ ...place, ...leftViews.get(viewName(place)), ...changes });
}

/** To a site's stack, which no filter may hide.
 * @param {string} job @param {string} handle @param {string} site */
export function siteLink(job, handle, site) {
  return viewLink({ job, handle, view: '' }, { site, filter: '' });
}

/** The choice that the route names, or else the first.
 * @template {{id: string}} T @param {T[]} choices @param {string | undefined} id @returns {T} */
export function chosen(choices, id) {
  return choices.find((choice) => choice.id === id) ?? choices[0];
}
