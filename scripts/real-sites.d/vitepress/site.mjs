// A VitePress build with cleanUrls, of the pages of install.mjs. main.mjs describes the exports.
export const origin = 'http://docs.localhost';
export const serve = 'root dist\ntry_files {path} {path}.html {path}/\nfile_server';
export const recipe = 'VitePress';

export const mainText = 'main';

const topics = ['Apple', 'C++', 'A/B', 'dev/null', 'Inc.', 'Yahoo', 'Yahoo!', 'Go (game)', 'Привет мир', '日本語'];

export const pages = ['/', '/guide/', '/guide/first-steps', '/topics/', ...topics.map((name) => `/topics/${encodeURI(name)}`)];

export const duplicates = {
  'built file': { '/index.html': '/', '/guide/index.html': '/guide/', '/guide/first-steps.html': '/guide/first-steps', '/topics/C++.html': '/topics/C++' },
  '/index': { '/index': '/', '/guide/index': '/guide/' },
  'escaped punctuation': { '/topics/C%2B%2B': '/topics/C++', '/topics/Go%20%28game%29': '/topics/Go%20(game)' },
};
