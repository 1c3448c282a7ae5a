// A small Django project, with generic views, a sitemap and the admin. main.mjs describes the exports.
export const origin = 'http://library.localhost';
export const serve = `reverse_proxy 127.0.0.1:${process.env.ORIGIN_PORT}`;
export const recipe = 'Django';

export const mainText = '#content';
export const member = { form: '/accounts/login/', fields: { username: 'editor', password: 'editor' }, mark: '#user-tools' };
export const neverFollow = /\/logout\//;

const titles = ['Apple', 'C++', 'A//B', '/dev/null', 'Inc.', 'Yahoo', 'Yahoo!', 'Go (game)', 'Привет мир', '日本語'];

export const pages = ['/', '/articles/', ...titles.map((title) => `/articles/${encodeURI(title)}/`), '/articles/?page=2', '/articles/?page=2&q=text'];

export const duplicates = {
  '?page=1': { '/articles/?page=1': '/articles/', '/articles?page=1': '/articles/' },
  '?page=last': { '/articles/?page=last': '/articles/?page=3' },
  'empty search': { '/articles/?q=': '/articles/' },
  'short link': { '/a/1/': '/articles/Apple/', '/a/02/': '/articles/C++/' },
  'escaped punctuation': { '/articles/C%2B%2B/': '/articles/C++/', '/articles/Yahoo%21/': '/articles/Yahoo!/' },
};
