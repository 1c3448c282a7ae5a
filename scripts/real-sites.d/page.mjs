// Reads a page as a visitor knows it: by its status, its title and its main text.
import { parse } from 'node-html-parser';
import { resolveLink } from './visitor.mjs';

const textOf = (element) => element?.text.replace(/\s+/g, ' ').trim() ?? '';

function linksOf(document, address) {
  const written = document.querySelectorAll('a[href]').map((link) => link.getAttribute('href'));
  return written.filter((link) => URL.canParse(link, address)).map((link) => resolveLink(link, address));
}

// readPage opens an address. A request that fails gives status 0, and a file's text is all its bytes.
export async function readPage(visitor, site, address) {
  let response;
  try {
    response = await visitor.open(address);
  } catch (error) {
    return { status: 0, address, hops: 0, headers: {}, title: error.message, text: '', links: [] };
  }
  const { body, ...page } = response;
  if (!page.headers['content-type']?.includes('text/html')) return { ...page, title: '', text: body.toString('latin1'), links: [] };

  const document = parse(body.toString(), { blockTextElements: { script: false, style: false } });
  return {
    ...page,
    title: textOf(document.querySelector('title')),
    text: textOf(document.querySelector(site.mainText) ?? document),
    links: linksOf(document, page.address),
    isSignedIn: Boolean(site.member && document.querySelector(site.member.mark)),
  };
}

export function isSamePage(a, b) {
  return a.status === b.status && a.title === b.title && a.text === b.text && a.isSignedIn === b.isSignedIn;
}

// describeEnd says where a visit ended, as in "200 /about/ (1 hop)".
export function describeEnd(site, page) {
  if (!page.status) return page.title;
  const hops = page.hops ? ` (${page.hops} ${page.hops === 1 ? 'hop' : 'hops'})` : '';
  return `${page.status} ${page.address.replace(site.origin, '')}${hops}`;
}
