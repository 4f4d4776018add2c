// A proxy that shows daemons under path prefixes, as Jupyter and Open OnDemand do.
import { once } from 'node:events';
import http from 'node:http';
import { defer } from './sandbox.js';

/**
 * Serves each daemon of `targets`, {prefix without its last slash: URL}, for the length of test
 * `t`. `headers` replace the browser's, and a null drops one. `requests` lists all that came.
 */
export async function startProxy(t, targets, headers = {}) {
  const requests = [];
  const proxy = http.createServer((request, response) => {
    const [path] = request.url.split('?');
    const prefix = Object.keys(targets).find((one) => `${path}/`.startsWith(`${one}/`));
    requests.push({ path, prefix, cookie: request.headers.cookie });
    if (!prefix) return response.writeHead(404).end();
    const passed = Object.entries({ ...request.headers, ...headers }).filter(([, value]) => value);
    const rest = request.url.slice(prefix.length).replace(/^\//, '');
    return request.pipe(http.request(targets[prefix] + rest,
      { method: request.method, headers: Object.fromEntries(passed) },
      (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))))
      .on('error', () => response.headersSent || response.writeHead(502).end('<h1>Bad gateway'));
  }).listen(0, '127.0.0.1');
  defer(t, async () => {
    proxy.close();
    proxy.closeAllConnections();
  });
  await once(proxy, 'listening');
  return { origin: `http://127.0.0.1:${proxy.address().port}`, requests };
}
