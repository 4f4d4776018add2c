// What the page says while its daemon is gone, or refuses it.
/** @import { Failure, SignIn } from '../poller.js' */
/** @import { Page } from '../types.js' */
/** @import { Screen } from './shell.js' */
import { h } from '../dom.js';
import { notice } from './parts.js';

/** The form leads back to the job and view that follow its "#". @param {string} label */
function signInButton(label) {
  return h('button.button', { onclick: () => location.assign(`login${location.hash}`) }, label);
}

/** @param {SignIn} state */
function signInNotice(state) {
  if (state === 'ended') {
    return notice('warn', 'warning', h('b', null, 'Your sign-in has ended. '),
      'The daemon was restarted. ', signInButton('Sign in again'));
  }
  return notice('warn', 'warning', h('b', null, 'You are not signed in. '),
    'This daemon asks for its token. If it is not yours, ', h('code', null, 'typewatch url'),
    ' prints the address of your own. ', signInButton('Sign in'));
}

/** @param {string | undefined} host */
function howToFindDaemon(host) {
  return ['If it runs at another address now, ', h('code', null, 'typewatch url'),
    ` on ${host ?? 'its node'} prints that. If none runs, `, h('code', null, 'typewatch serve'),
    ' starts one that shows the stored jobs. If you use a tunnel, check that it is still open.'];
}

/** @param {Page} page @param {Screen} screen */
export function troubleBanner({ feed }, screen) {
  /** @type {Failure | undefined} */
  const trouble = feed.trouble();
  /** @type {{host: string, sign_in?: SignIn} | undefined} */
  const status = feed.status();
  // A shared daemon still answers a user whose sign-in has ended, but only about their own jobs.
  const signIn = trouble ? trouble.signIn : status?.sign_in;
  if (signIn) return signInNotice(signIn);
  if (!trouble) return null;
  if (trouble.status) {
    return notice('warn', 'warning', h('b', null, 'The daemon refuses this page: '),
      trouble.message);
  }
  return notice('warn', 'warning', h('b', null, 'The daemon is gone. '),
    screen.job && 'This is the last that it sent. ',
    ...trouble.lasting ? howToFindDaemon(status?.host) : ['The page is trying to reconnect.']);
}
