// DokuWiki with nice URLs, and the pages of install.php. main.mjs describes the exports.
import { resolve } from 'node:path';

export const origin = 'http://doku.localhost';
// The rewrites are those of DokuWiki's .htaccess.dist.
export const serve = `root ${resolve('wiki')}
@media path_regexp ^/_media/(.*)
rewrite @media /lib/exe/fetch.php?media={re.1}&{query}
@detail path_regexp ^/_detail/(.*)
rewrite @detail /lib/exe/detail.php?media={re.1}&{query}
@export path_regexp ^/_export/([^/]+)/(.*)
rewrite @export /doku.php?do=export_{re.1}&id={re.2}&{query}
@home path / /index.php
rewrite @home /doku.php
@page {
not file
path_regexp ^/(.*)
}
rewrite @page /doku.php?id={re.1}&{query}
php_fastcgi unix/${resolve('php.sock')}
file_server`;
export const recipe = 'DokuWiki';

export const mainText = '#dokuwiki__content .page';
export const member = { form: '/start?do=login', fields: { u: 'editor', p: 'editor' }, mark: 'li.logout' };
// Opening the editor locks a page.
export const neverFollow = /do=(logout|edit|revert|subscribe)/;

const russian = `/${encodeURI('привет_мир')}`;

export const pages = [
  ...['/', '/apple', '/c', '/a/b', '/dev/null', '/inc', '/yahoo', '/go_game', '/guide/start', '/guide/first_steps'],
  russian,
  `/${encodeURI('日本語')}`,
  '/apple?do=media&ns=guide',
];

export const duplicates = {
  '?id=': { '/doku.php?id=apple': '/apple', '/doku.php?id=guide:first_steps': '/guide/first_steps' },
  '/doku.php/': { '/doku.php/apple': '/apple' },
  '?do=show': { '/apple?do=show': '/apple' },
  'start page': { '/start': '/', '/guide/': '/guide/start' },
  'title as typed': { '/guide:first_steps': '/guide/first_steps', '/Go%20(game)': '/go_game', [`/${encodeURI('Привет мир')}`]: russian },
};
