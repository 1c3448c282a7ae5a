// Measures one site, which scripts/real-sites has started in the current folder.
//
// Every site's site.mjs exports:
//   origin  the address that visitors use
//   serve   the Caddyfile lines that serve it
//   recipe  its heading in docs/applications.md, if it has one
// measure.mjs lists the exports for the measurements over HTTP, and journeys.mjs those for Chromium.
import { parseArgs } from 'node:util';
import { auditBlock, fileBlock, recipeBlock } from './blocks.mjs';
import { floorFaults } from './floors.mjs';
import { measure } from './measure.mjs';

const { values: options, positionals: [name] } = parseArgs({
  allowPositionals: true,
  options: {
    binary: { type: 'string' },
    recipes: { type: 'string' },
    block: { type: 'string' },
    audit: { type: 'boolean' },
    'no-browser': { type: 'boolean' },
  },
});

// chooseBlock returns the block to measure. A site that has no recipe gets one only from the command line.
async function chooseBlock(site) {
  if (options.block && options.audit) throw new Error('write --block or --audit, not both');
  if (options.block) return { name: options.block, directive: fileBlock(options.block, site) };
  if (options.audit) return { name: "audit's block", directive: await auditBlock(options.binary, site) };
  if (site.recipe) return { name: 'the recipe', directive: recipeBlock(options.recipes, site), isRecipe: true };
}

// policiesFor returns the policies for Chromium: the site's own, unless the command line names a block.
function policiesFor(site, block) {
  if (block && !block.isRecipe) return [block];
  return site.policies.map((policy) => ({ directive: block?.directive, ...policy }));
}

async function findFaults() {
  const site = await import(`./${name}/site.mjs`);
  const block = await chooseBlock(site);
  const faults = [];
  if (options.audit) console.log(`\n${name}: audit suggests\n${block.directive.trim()}`);
  if (site.pages) {
    console.log(`\n${name}: ${block.name}, over HTTP`);
    const figures = await measure(options.binary, site, block.directive);
    faults.push(...figures.faults, ...(block.isRecipe ? floorFaults(name, figures) : []));
  }
  if (site.journeys && options['no-browser']) {
    console.log(`\n${name}: the journeys in Chromium are left out`);
  } else if (site.journeys) {
    const { takeJourneys } = await import('./journeys.mjs');
    faults.push(...(await takeJourneys(options.binary, name, site, policiesFor(site, block))));
  }
  return faults;
}

try {
  const faults = await findFaults();
  for (const fault of faults) console.log(`FAIL ${name}: ${fault}`);
  console.log(`${name}: ${faults.length} faults`);
  process.exitCode = faults.length ? 1 : 0;
} catch (error) {
  console.error(`${name} could not be measured:`, error);
  process.exitCode = 2;
}
