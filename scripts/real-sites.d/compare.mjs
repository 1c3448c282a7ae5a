// Takes each site's journeys without the handler and then under each policy, and compares their ends.
//   node compare.mjs BINARY PORT SITE...
//
// A site's site.mjs exports:
//   origin    the address that visitors use
//   serve     the Caddyfile lines that serve it
//   signIn    a function that signs a tab in, if the site has members
//   journeys  by name: a path to open, or { path, member, next }. `next` goes on in the tab, and may
//             return a note, which must also be the same with and without the handler.
//   policies  each { name, directive, expect }. `expect` gives, by journey, the status and address at
//             which it must end, so that a handler that does nothing cannot pass.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

const [binary, port, ...siteNames] = process.argv.slice(2);

// startCaddy serves a site behind a directive, and collects the handler's warnings.
async function startCaddy(name, site, directive) {
  const config = resolve('Caddyfile');
  writeFileSync(config, `{\nadmin off\nauto_https off\n}\nhttp://:${port} {\nbind 127.0.0.1\n${directive}\n${site.serve}\n}\n`);
  const env = { ...process.env, XDG_DATA_HOME: process.cwd(), XDG_CONFIG_HOME: process.cwd() };
  const caddy = spawn(binary, ['run', '--config', config], { cwd: name, env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(caddy, 'close');
  const log = [];
  await new Promise((started, failed) => {
    closed.then(() => failed(new Error(`Caddy ended:\n${log.join('\n')}`)), failed);
    createInterface(caddy.stderr).on('line', (line) => {
      log.push(line);
      if (line.includes('serving initial configuration')) started();
    });
  });
  return {
    async stop() {
      caddy.kill();
      await closed;
      const entries = log.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
      const warnings = entries.filter((entry) => entry.logger?.includes('canonical') && entry.level !== 'info');
      return [...new Set(warnings.map((w) => [w.msg, w.kind, w.rules, w.url, w.error].filter(Boolean).join(' ')))];
    },
  };
}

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

// travelAll takes each journey twice, the second time with what the browser and the handler have cached.
async function travelAll(browser, name, site, directive) {
  const caddy = await startCaddy(name, site, directive);
  const result = { ends: new Map() };
  try {
    const stranger = await browser.newPage();
    const member = await browser.newPage();
    for (const tab of [stranger, member]) tab.setDefaultTimeout(30_000);
    await site.signIn?.(member);
    for (const [title, written] of Object.entries(site.journeys)) {
      const journey = typeof written === 'string' ? { path: written } : written;
      const tab = journey.member ? member : stranger;
      result.ends.set(title, [await travel(tab, site, journey), await travel(tab, site, journey)]);
    }
  } finally {
    await Promise.all(browser.contexts().map((context) => context.close()));
    result.warnings = await caddy.stop();
  }
  return result;
}

// fault says what is wrong with a journey's end, if anything is.
function fault(without, withHandler, expected) {
  if (without.error) return `fails without the handler: ${without.error}`;
  if (withHandler.error) return withHandler.error;
  if (withHandler.page !== without.page) return `another page: "${withHandler.page}", not "${without.page}"`;
  if (withHandler.hops > without.hops + 1) return 'more than one more hop';
  if (expected) return `${withHandler.status} ${withHandler.address}` === expected ? '' : `expected ${expected}`;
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
  for (const text of faults) console.log(`FAIL ${text}`);
  return faults;
}

// Every name under localhost leads to Caddy, and no other name leads anywhere.
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ['--disable-gpu', '--disable-quic', `--host-resolver-rules=MAP *.localhost 127.0.0.1:${port}, MAP * ~NOTFOUND`],
});
let faults = 0;
try {
  for (const name of siteNames) {
    const site = await import(`./${name}/site.mjs`);
    const without = await travelAll(browser, name, site, '');
    for (const policy of site.policies) {
      console.log(`\n${name}: ${policy.name}`);
      faults += report(policy, without, await travelAll(browser, name, site, policy.directive)).length;
    }
  }
} finally {
  await browser.close();
}
console.log(`\n${faults} faults`);
process.exitCode = faults ? 1 : 0;
