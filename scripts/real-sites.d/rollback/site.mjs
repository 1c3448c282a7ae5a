// The site of origin.mjs, rolled back after a browser has been redirected. main.mjs describes the exports.
export const origin = 'http://rollback.localhost';
export const serve = `reverse_proxy 127.0.0.1:${process.env.ORIGIN_PORT}`;

const deploy = (release) => fetch(`http://127.0.0.1:${process.env.ORIGIN_PORT}/${release}`, { method: 'POST' });
const goBack = (tab) => tab.goBack();
const visitAgain = (tab, path) => tab.goto(origin + path);

// afterRollback opens a page, goes on to another, rolls the site back, and then returns in each of the given ways.
function afterRollback(path, ...ways) {
  return {
    path,
    once: true, // After a rollback the handler stops redirecting the page.
    before: () => deploy('new'),
    async next(tab) {
      await tab.getByRole('link', { name: 'Other' }).click();
      await tab.getByText('/other of the new release').waitFor();
      await deploy('old');
      for (const way of ways) {
        const response = await way(tab, path);
        const text = await tab.locator('main').innerText();
        // A page from the browser's cache would name the new release.
        if (response?.status() !== 200 || text !== `${path} of the old release`) {
          throw new Error(`${way.name} gave ${response?.status()} "${text}" at ${tab.url()}`);
        }
      }
    },
  };
}

export const journeys = {
  'Back, then a fresh visit': afterRollback('/page', goBack, visitAgain),
  'a fresh visit alone': afterRollback('/guide', visitAgain),
};

export const policies = [
  {
    name: 'trailing_slash add',
    directive: 'canonical {\ntrailing_slash add\n}',
    expect: { 'Back, then a fresh visit': '200 /page (1)', 'a fresh visit alone': '200 /guide (1)' },
  },
];
