// MediaWiki with short URLs, and the pages of install.php. main.mjs describes the exports.
import { resolve } from 'node:path';

export const origin = 'http://wiki.localhost';
export const serve = `root /usr/share/mediawiki
root /sitemap/* ${resolve('.')}
php_fastcgi unix/${resolve('php.sock')} {
env MW_CONFIG_FILE ${resolve('LocalSettings.php')}
}
file_server`;
export const recipe = 'MediaWiki';

export const mainText = '#mw-content-text';
export const member = { form: '/wiki/Special:UserLogin', fields: { wpName: 'Editor', wpPassword: 'editor-password' }, mark: '#pt-logout' };
export const neverFollow = /Special:(UserLogout|Random)|token=|action=(rollback|watch|unwatch|purge|markpatrolled)/;

const russian = `/wiki/${encodeURI('Привет_мир')}`;

export const pages = [
  ...['Main_Page', 'Apple', 'C%2B%2B', 'A//B', '/dev/null', 'Inc.', 'Yahoo', 'Yahoo!', 'Go_(game)'].map((title) => `/wiki/${title}`),
  russian,
  `/wiki/${encodeURI('日本語')}`,
  '/wiki/Category:Topics',
  '/index.php?title=Apple&action=history',
];

export const duplicates = {
  '?title=': { '/index.php?title=Apple': '/wiki/Apple', '/index.php?title=C%2B%2B': '/wiki/C%2B%2B' },
  '?curid=': { '/index.php?curid=2': '/wiki/Apple', '/?curid=10': russian },
  '/index.php/': { '/index.php/Apple': '/wiki/Apple' },
  'redirect page': { '/wiki/Apples': '/wiki/Apple', '/wiki/Baduk': '/wiki/Go_(game)' },
  'title as typed': { '/wiki/apple': '/wiki/Apple', '/wiki/Go%20(game)': '/wiki/Go_(game)', '/wiki/C++': '/wiki/C%2B%2B' },
};
