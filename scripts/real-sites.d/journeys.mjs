// Takes a site's journeys in Chromium without the handler and then under each policy, and compares their ends.
//
// It uses these exports of the site's site.mjs:
//   signIn    a function that signs a tab in, if the site has members
//   journeys  by name: a path to open, or { path, member, before, next, once }. `before` prepares the site.
//             `next` goes on in the tab, and may return a note, which must also be the same with and without
//             the handler. `once` leaves out the second visit.
//   policies  each { name, directive, expect }. One without a directive gets the site's recipe. `expect` gives,
//             by journey, the status and address at which it must end, so that a handler that does nothing
//             cannot pass. It may add the redirects of the first navigation, as in "200 /page (1)".
import { chromium } from 'playwright-core';
import { withCaddy } from './caddy.mjs';

// describePage runs in the browser, and returns what a visitor would know the page by.
function describePage() {
  const text = document.querySelector('main')?.innerText ?? document.title;
  const brokenImages = [...document.images].filter((image) => image.complete && image.currentSrc && !image.naturalWidth);
  const signedIn = document.querySelector('#wpadminbar') !== null;
  return `${text.replace(/\s+/g, ' ').trim()} | broken images ${brokenImages.length} | admin bar ${signedIn}`;
}

// travel takes one journey, and returns where it ended.
async function travel(tab, site, journey) {
  try {
    await journey.before?.();
    await tab.goto('about:blank');
    const response = await tab.goto(new URL(journey.path, site.origin).href);
    let hops = 0;
    for (let request = response.request(); request.redirectedFrom(); request = request.redirectedFrom()) hops++;
    const note = await journey.next?.(tab);
    const page = `${await tab.evaluate(describePage)} | ${note ?? ''}`;
    return { status: response.status(), address: tab.url().replace(site.origin, ''), hops, page };
  } catch (error) {
    return { error: error.message.split('\n')[0] };
  }
}

// Every name under localhost leads to Caddy, and no other name leads anywhere.
function launchBrowser(port) {
  if (!process.env.CHROMIUM) throw new Error('install chromium, set CHROMIUM or write --no-browser');
  return chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ['--disable-gpu', '--disable-quic', `--host-resolver-rules=MAP *.localhost 127.0.0.1:${port}, MAP * ~NOTFOUND`],
  });
}

// travelAll takes each journey twice, the second time with what the browser and the handler have cached.
function travelAll(binary, site, directive) {
  return withCaddy(binary, `${directive}\n${site.serve}`, async (caddy) => {
    const browser = await launchBrowser(caddy.port);
    const ends = new Map();
    try {
      const stranger = await browser.newPage();
      const member = await browser.newPage();
      for (const tab of [stranger, member]) tab.setDefaultTimeout(30_000);
      await site.signIn?.(member);
      for (const [title, written] of Object.entries(site.journeys)) {
        const journey = typeof written === 'string' ? { path: written } : written;
        const tab = journey.member ? member : stranger;
        const visits = [await travel(tab, site, journey)];
        if (!journey.once) visits.push(await travel(tab, site, journey));
        ends.set(title, visits);
      }
    } finally {
      await browser.close();
    }
    return { ends, warnings: caddy.warnings() };
  });
}

// fault says what is wrong with a journey's end, if anything is.
function fault(without, withHandler, expected) {
  if (without.error) return `fails without the handler: ${without.error}`;
  if (withHandler.error) return withHandler.error;
  if (withHandler.page !== without.page) return `another page: "${withHandler.page}", not "${without.page}"`;
  if (withHandler.hops > without.hops + 1) return 'more than one more hop';
  if (expected) return [`${withHandler.status} ${withHandler.address}`, summary([withHandler])].includes(expected) ? '' : `expected ${expected}`;
  return withHandler.status === without.status ? '' : 'another status';
}

function summary(visits) {
  const texts = visits.map((end) => (end.error ? 'error' : `${end.status} ${end.address}${end.hops ? ` (${end.hops})` : ''}`));
  return [...new Set(texts)].join(', then ');
}

function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows) console.log(row.map((cell, column) => cell.padEnd(widths[column])).join('  ').trimEnd());
}

// report prints one policy's table, and returns its faults.
function report(policy, without, withHandler) {
  const rows = [['journey', 'result', 'without (redirects)', 'with (redirects)']];
  const faults = [];
  for (const [title, visits] of withHandler.ends) {
    const baseline = without.ends.get(title);
    const found = visits.map((end, i) => fault(baseline[i], end, policy.expect?.[title]));
    faults.push(...found.flatMap((text, i) => (text ? [`${title}, visit ${i + 1}: ${text}`] : [])));
    rows.push([title, found.some(Boolean) ? 'FAIL' : 'ok', summary(baseline), summary(visits)]);
  }
  // A conflict is the right answer to a policy that disagrees. No other warning is due, "the guard knows no routes" included.
  faults.push(...withHandler.warnings.filter((warning) => !warning.startsWith('conflict ')));
  printTable(rows);
  for (const warning of withHandler.warnings) console.log(`logged: ${warning}`);
  return faults.map((text) => `${policy.name}: ${text}`);
}

// takeJourneys prints a table for each policy, and returns the faults of all.
export async function takeJourneys(binary, name, site, policies) {
  const without = await travelAll(binary, site, '');
  const faults = [];
  for (const policy of policies) {
    console.log(`\n${name}: ${policy.name}, in Chromium`);
    faults.push(...report(policy, without, await travelAll(binary, site, policy.directive)));
  }
  return faults;
}
