// Finds out which misspellings and duplicates arrive at their page in at most one hop.
import { misspell } from './misspellings.mjs';
import { describeEnd, isSamePage, readPage } from './page.mjs';
import { split, Visitor } from './visitor.mjs';

// observed wraps a site's Caddyfile lines, so that each response tells which query got past the handler.
export const observed = (serve) => `handle {\nheader Query-At-Origin "?{query}"\n${serve}\n}`;

// visibleAddress returns the address at which a visit ended, less the parameters that were hidden from the origin.
function visibleAddress(end) {
  const { host, path, query } = split(end.address);
  const pairs = query.slice(1).split('&');
  const atOrigin = end.headers['query-at-origin']?.slice(1).split('&') ?? pairs;
  const visible = pairs.filter((pair) => pair === '' || atOrigin.includes(pair));
  return `http://${host}${path}${query && visible.length ? `?${visible.join('&')}` : ''}`;
}

// listCases returns the site's misspellings and own duplicates, each as { kind, address, page }.
export function listCases(site) {
  const own = Object.entries(site.duplicates).flatMap(([kind, pairs]) =>
    Object.entries(pairs).map(([address, page]) => ({ kind, address: site.origin + address, page: site.origin + page })),
  );
  return [...misspell(site.pages.map((page) => site.origin + page)), ...own];
}

// readRealPages returns each case's page as it is without the handler, by address.
export async function readRealPages(port, site, cases) {
  const pages = new Map();
  for (const address of new Set(cases.map(({ page }) => page))) {
    const page = await readPage(new Visitor(port), site, address);
    if (page.status !== 200 || page.hops || !page.text) throw new Error(`${address} is no real page: ${describeEnd(site, page)}`);
    pages.set(address, page);
  }
  return pages;
}

// findMisses asks for each case once, as a new visitor, and returns those that do not arrive, each with its `end`.
export async function findMisses(port, site, cases, realPages) {
  const misses = [];
  for (const { kind, address, page } of cases) {
    const end = await readPage(new Visitor(port), site, address);
    const isRightPage = isSamePage(end, realPages.get(page));
    if (isRightPage && end.hops <= 1 && visibleAddress(end) === page) continue;
    misses.push({ kind, address, end: describeEnd(site, end) + (end.status === 200 && !isRightPage ? ', another page' : '') });
  }
  return misses;
}
