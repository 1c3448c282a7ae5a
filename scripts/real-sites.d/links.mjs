// Crawls a site's own links without the handler, and opens each one through the handler too.
import { describeEnd, isSamePage, readPage } from './page.mjs';

const mostLinks = 150;
// Without this bound, the edit and history links of a few pages would use up the crawl.
const mostOfOneSort = 8;

// sortOf names the sort of a link by its parameters' names, and by what it asks a wiki to do. It is empty without a query.
function sortOf(address) {
  const parameters = [...new URL(address).searchParams];
  return parameters.map(([name, value]) => (name === 'action' || name === 'do' ? `${name}=${value}` : name)).join('&');
}

// compareLink returns the page without the handler, and the `outcome`: same, redirected, changed or lost.
// A page whose text differs between two visits without the handler is `unsteady`, and its text is not compared.
async function compareLink(site, plain, handled, address) {
  const without = await readPage(plain, site, address);
  let withHandler = await readPage(handled, site, address);
  let unsteady = false;
  if (withHandler.text !== without.text) {
    unsteady = (await readPage(plain, site, address)).text !== without.text;
    if (unsteady) withHandler = { ...withHandler, text: without.text };
  }
  const detail = `${describeEnd(site, withHandler)}, and without the handler ${describeEnd(site, without)}`;
  return { address, without, unsteady, detail, outcome: outcomeOf(without, withHandler) };
}

function outcomeOf(without, withHandler) {
  const works = (page) => page.status >= 200 && page.status < 400;
  if (works(without) && !works(withHandler)) return 'lost';
  if (!isSamePage(without, withHandler)) return 'changed';
  return withHandler.hops > without.hops || withHandler.address !== without.address ? 'redirected' : 'same';
}

// compareLinks crawls breadth first from the site's real pages. The two visitors differ only in the server that they ask.
export async function compareLinks(site, plain, handled) {
  const queue = new Set(site.pages.map((page) => site.origin + page));
  const countBySort = new Map();
  const add = (address) => {
    if (queue.size >= mostLinks || queue.has(address)) return;
    if (!address.startsWith(`${site.origin}/`) || site.neverFollow?.test(address)) return;
    const sort = sortOf(address);
    countBySort.set(sort, (countBySort.get(sort) ?? 0) + 1);
    if (!sort || countBySort.get(sort) <= mostOfOneSort) queue.add(address);
  };

  const results = [];
  for (const address of queue) {
    const result = await compareLink(site, plain, handled, address);
    results.push(result);
    result.without.links.forEach(add);
  }
  return results;
}
