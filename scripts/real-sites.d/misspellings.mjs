// Makes the misspellings of a site's real pages, in the same way for every site.
import { split } from './visitor.mjs';

// Each of these takes an address as { host, path, query }, and returns the parts that it changes.
const editPath = (pattern, replacement) => ({ path }) => ({ path: path.replace(pattern, replacement) });
const addParameters = (pairs) => ({ query }) => ({ query: `${query ? `${query}&` : '?'}${pairs}` });
const addToName = (ending) => ({ path }) => (path === '/' ? {} : { path: path.replace(/\/?$/, ending) });
// Mail adds its punctuation to the end of the whole address, which may be the query.
const punctuate = (marks) => ({ path, query }) => (query ? { query: query + marks } : { path: path + marks });
const addWww = ({ host }) => ({ host: `www.${host}` });
const addEmptyQuery = ({ query }) => ({ query: query ? `${query}&` : '?' });
const reverseQuery = ({ query }) => ({ query: query && `?${query.slice(1).split('&').reverse().join('&')}` });

const escapeLetter = (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`;
const upper = (text) => text.toUpperCase();
const upperOutsideEscapes = (text) => text.replace(/%..|[a-z]/g, (part) => (part.length > 1 ? part : upper(part)));
const otherHexCase = editPath(/%../g, (escape) => (escape === upper(escape) ? escape.toLowerCase() : upper(escape)));
const otherSlash = editPath(/(?<=[^/])\/?$/, (slash) => (slash ? '' : '/'));
const doubleFirstSlash = editPath(/^\//, '//');
const firstLetter = /(?<=\/)[a-z]/;
const lastSegment = /\/[^/]+\/?$/;
const together = (...edits) => (parts) => edits.reduce((edited, edit) => ({ ...edited, ...edit(edited) }), parts);

// Every kind has three forms, so that all weigh the same.
const kinds = {
  'www host': [addWww, addWww, addWww],
  'doubled slash': [doubleFirstSlash, editPath(lastSegment, '/$&'), editPath(lastSegment, '/$&')],
  'dot segment': [editPath(/^\//, '/./'), editPath(/^\//, '/x/../'), editPath(lastSegment, '/.$&')],
  'needless escape': [editPath(firstLetter, escapeLetter), editPath(/(?<!%.?)[a-z](?=[^a-z]*$)/, escapeLetter), editPath(/[-_.]/, escapeLetter)],
  'hex in the other case': [otherHexCase, otherHexCase, otherHexCase],
  'slash added or removed': [otherSlash, otherSlash, otherSlash],
  capitals: [editPath(firstLetter, upper), editPath(lastSegment, upperOutsideEscapes), editPath(/.+/, upperOutsideEscapes)],
  'index file or .html': [addToName('/index.html'), addToName('.html'), addToName('/index.php')],
  'punctuation from mail': [punctuate('.'), punctuate(','), punctuate(').')],
  'empty query': [addEmptyQuery, addEmptyQuery, addEmptyQuery],
  'tracking parameters': ['utm_source=news&utm_medium=email', 'fbclid=IwAR2x', 'gclid=Cj0KCQ'].map(addParameters),
  '?ref=': ['ref=newsletter', 'ref=partner', 'ref=feed'].map(addParameters),
  'reordered parameters': [reverseQuery, reverseQuery, reverseQuery],
  'several at once': [
    together(addWww, otherSlash),
    together(doubleFirstSlash, otherSlash, addParameters('utm_source=news')),
    together(addWww, doubleFirstSlash, addEmptyQuery),
  ],
};

// misspell returns a list of { kind, address, page }, where `page` is the real address.
// The pages take turns. A form passes over a page for which it gives a real page or an address that is already made.
export function misspell(pages) {
  const made = [];
  const taken = new Set(pages);
  const waiting = [...pages];
  for (const [kind, forms] of Object.entries(kinds)) {
    for (const form of forms) {
      const page = waiting.find((candidate) => !taken.has(apply(form, candidate)));
      if (!page) continue;
      const address = apply(form, page);
      made.push({ kind, address, page });
      taken.add(address);
      waiting.push(...waiting.splice(waiting.indexOf(page), 1));
    }
  }
  return made;
}

function apply(form, address) {
  const { host, path, query } = together(form)(split(address));
  return `http://${host}${path}${query}`;
}
