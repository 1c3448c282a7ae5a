// A site with two releases. The new one serves each page with and without a final slash, and the old one only without.
// A POST to /new or /old deploys that release.
import { createServer } from 'node:http';

const pages = ['/page', '/guide', '/other'];
let release = 'new';

createServer((request, response) => {
  if (request.method === 'POST') {
    release = request.url.slice(1);
    return response.end();
  }
  const path = release === 'new' ? request.url.replace(/\/$/, '') : request.url;
  const text = pages.includes(path) ? `${path} of the ${release} release` : 'Not found';
  // With no-store, Back asks the server again.
  response.writeHead(pages.includes(path) ? 200 : 404, { 'Content-Type': 'text/html', 'Cache-Control': 'no-store' });
  response.end(`<!doctype html><title>${text}</title><link rel="icon" href="data:,"><main>${text}</main><a href="/other">Other</a>`);
}).listen(process.env.ORIGIN_PORT, '127.0.0.1');
