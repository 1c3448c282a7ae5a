// What each application's recipe must reach.

// The least share of misspellings and duplicates that arrive in one hop, in percent.
const leastArrived = { mediawiki: 90, dokuwiki: 90, gitea: 90, vitepress: 90, django: 90, wordpress: 90 };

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
