// What each application's recipe must reach.

// The least share of misspellings and duplicates that arrive in one hop, in percent.
// The goal is 90. A recipe that falls short of it must keep what it reaches.
const leastArrived = { mediawiki: 84, dokuwiki: 90, gitea: 90, vitepress: 90, django: 89, wordpress: 89 };

// The share of an application's own links that are redirected must stay under this, in percent.
const redirectedLimit = 1;

export function floorFaults(name, { tried, arrived, links, redirected }) {
  const faults = [];
  if (!(100 * arrived >= leastArrived[name] * tried)) {
    faults.push(`${arrived} of ${tried} misspellings arrive, which is under ${leastArrived[name]}%`);
  }
  if (100 * redirected >= redirectedLimit * links) {
    faults.push(`${redirected} of ${links} own links are redirected, which is not under ${redirectedLimit}%`);
  }
  return faults;
}
