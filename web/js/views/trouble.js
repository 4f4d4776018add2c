// What the page says while its daemon is gone, or refuses it.
/** @import { Page } from '../types.js' */
/** @import { Screen } from './shell.js' */
import { h } from '../dom.js';
import { notice } from './parts.js';

/** @param {Page} page @param {Screen} screen */
export function troubleBanner({ feed }, screen) {
  const trouble = feed.trouble();
  if (!trouble) return null;
  if (trouble.status) {
    return notice('warn', 'warning', h('b', null, 'The daemon refuses this page: '),
      trouble.message, ' ', [401, 403].includes(trouble.status)
        && h('button.button', { onclick: () => location.reload() }, 'Log in again'));
  }
  return notice('warn', 'warning', h('b', null, 'The daemon is gone. '),
    screen.job && 'This is the last that it sent. ',
    'The page reconnects by itself when it is back.');
}
