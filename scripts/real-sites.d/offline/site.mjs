// A static app whose service worker caches /index.html. main.mjs describes the exports.
export const origin = 'http://notes.localhost';
// Without no-cache, the browser may answer a later navigation with what the worker fetched.
export const serve = 'header ?Cache-Control no-cache\nfile_server';

export const journeys = {
  'index file': '/index.html',
  'page from the worker': {
    path: '/',
    async next(tab) {
      await tab.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
      const response = await tab.goto(`${origin}/notes/1`);
      if (!response.fromServiceWorker()) throw new Error('the service worker did not answer');
    },
  },
};

export const policies = [{ name: 'strip_index', directive: 'canonical {\nstrip_index\n}', expect: { 'index file': '200 /' } }];
