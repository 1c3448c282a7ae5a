// Measures one block in front of one site over plain HTTP, and prints the figures.
//
// It uses these exports of the site's site.mjs:
//   pages        the real pages, each in its canonical spelling
//   duplicates   the application's own duplicates: by kind, each address with its real page
//   mainText     the CSS selector of a page's main text
//   neverFollow  a pattern for the links that sign out, change something or lead to a random page
//   member       { form, fields, mark }: the sign-in page, what to type there, and the CSS selector of
//                something that only a signed-in user sees
//   clients      by name, a function that runs another program against Caddy's port and returns what it got
import { setTimeout as sleep } from 'node:timers/promises';
import { findMisses, listCases, observed, readRealPages } from './arrivals.mjs';
import { withCaddy } from './caddy.mjs';
import { compareLinks } from './links.mjs';
import { readPage } from './page.mjs';
import { Visitor } from './visitor.mjs';

const share = (part, whole) => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;

async function measureArrivals(site, plainPort, handlerPort) {
  const cases = listCases(site);
  const realPages = await readRealPages(plainPort, site, cases);
  const missesWithout = await findMisses(plainPort, site, cases, realPages);
  const misses = await findMisses(handlerPort, site, cases, realPages);
  const tried = cases.length;
  const arrived = tried - misses.length;
  console.log(`arrive in one hop: ${share(arrived, tried)}, and without the handler ${share(tried - missesWithout.length, tried)}`);
  for (const kind of new Set(misses.map((miss) => miss.kind))) {
    const missed = misses.filter((miss) => miss.kind === kind);
    console.log(`  ${kind}: ${missed.length} of ${cases.filter((one) => one.kind === kind).length} missed`);
    for (const { address, end } of missed) console.log(`    ${address.replace(site.origin, '')} ends at ${end}`);
  }
  return { tried, arrived };
}

// crawl compares the site's own links for a stranger or a member, and returns the results.
async function crawl(site, plainPort, handlerPort, member) {
  const who = member ? 'signed in' : 'signed out';
  const plain = new Visitor(plainPort);
  const handled = new Visitor(handlerPort, plain.cookies);
  if (member) await plain.submit(site.origin + member.form, member.fields);
  const results = await compareLinks(site, plain, handled);
  if (member && !(await readPage(plain, site, site.origin + site.pages[0])).isSignedIn) {
    throw new Error('the member was not signed in at the end of the crawl');
  }

  const counts = ['redirected', 'changed', 'lost'].map((outcome) => `${results.filter((link) => link.outcome === outcome).length} ${outcome}`);
  const unsteady = results.filter((link) => link.unsteady).length;
  const note = unsteady ? ` (${unsteady} not compared by text, which varies without the handler too)` : '';
  console.log(`own links, ${who}: ${results.length}, of which ${counts.join(', ')}${note}`);
  for (const { outcome, address, detail } of results) {
    if (outcome !== 'same') console.log(`  ${outcome}: ${address.replace(site.origin, '')} ends at ${detail}`);
  }
  return results;
}

async function measureLinks(site, plainPort, handlerPort) {
  const results = await crawl(site, plainPort, handlerPort);
  if (site.member) results.push(...(await crawl(site, plainPort, handlerPort, site.member)));
  const count = (outcome) => results.filter((link) => link.outcome === outcome).length;
  const faults = ['changed', 'lost'].filter(count).map((outcome) => `${count(outcome)} own links are ${outcome}`);
  return { links: results.length, redirected: count('redirected'), faults };
}

// runClients returns a fault for each client that gets something else through the handler. All must work without it.
async function runClients(site, plainPort, handlerPort) {
  const faults = [];
  for (const [name, run] of Object.entries(site.clients ?? {})) {
    const without = await run(plainPort);
    const withHandler = await run(handlerPort).catch((error) => error.stderr?.trim() || error.message);
    console.log(`${name}: ${withHandler === without ? 'ok' : 'FAIL'}`);
    if (withHandler !== without) faults.push(`${name}: ${withHandler}`);
  }
  return faults;
}

// measure returns { tried, arrived, links, redirected, faults }.
export function measure(binary, site, directive) {
  const serve = observed(site.serve);
  return withCaddy(binary, serve, (plain) =>
    withCaddy(binary, `${directive}\n${serve}`, async (handler) => {
      // The handler fetches a sitemap from the origin after its first request, and moves no path until then.
      await readPage(new Visitor(handler.port), site, site.origin + site.pages[0]);
      await sleep(1000);

      const arrivals = await measureArrivals(site, plain.port, handler.port);
      const links = await measureLinks(site, plain.port, handler.port);
      const clientFaults = await runClients(site, plain.port, handler.port);
      for (const warning of handler.warnings()) console.log(`logged: ${warning}`);
      return { ...arrivals, ...links, faults: [...links.faults, ...clientFaults] };
    }),
  );
}
