// A browser refuses to show a navigation a response that was cached through a redirect.
self.addEventListener('install', (event) => {
  event.waitUntil(caches.open('shell').then((cache) => cache.add('/index.html')));
});

self.addEventListener('fetch', (event) => {
  if (new URL(event.request.url).pathname.startsWith('/notes/')) {
    event.respondWith(caches.match('/index.html'));
  }
});
