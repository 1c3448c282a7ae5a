// The three sources of a canonical block: the manual, a file and the audit.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { withCaddy } from './caddy.mjs';

const forSite = (text, site) => text.replaceAll('example.com', new URL(site.origin).host);

// recipeBlock returns the first canonical block under the site's heading. It ends at the brace with the same indent.
export function recipeBlock(manual, site) {
  const section = readFileSync(manual, 'utf8').split('\n## ').find((text) => text.startsWith(`${site.recipe}\n`));
  const block = section?.match(/^(\t*)canonical \{$.*?^\1\}$/ms);
  if (!block) throw new Error(`${manual} has no canonical block under "${site.recipe}"`);
  return forSite(block[0], site);
}

export function fileBlock(file, site) {
  return forSite(readFileSync(file, 'utf8'), site);
}

// auditBlock audits the site without the handler, and returns the suggested block as it is.
export function auditBlock(binary, site) {
  return withCaddy(binary, site.serve, async ({ port }) => {
    const flags = ['--connect-to', `127.0.0.1:${port}`, '--format', 'json', '--max-pages', '200', '--rate', '100'];
    // An audit that has findings exits with 1, and still prints its report.
    const audit = promisify(execFile)(binary, ['canonical', 'audit', ...flags, `${site.origin}/`], { maxBuffer: Infinity });
    const { stdout, stderr } = await audit.catch((failure) => failure);
    const block = stdout && JSON.parse(stdout).caddyfile;
    if (!block) throw new Error(`the audit suggested no block: ${stderr}`);
    return block;
  });
}
