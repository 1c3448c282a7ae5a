// A Next.js production build. main.mjs describes the exports.
export const origin = 'http://shop.localhost';
export const serve = `reverse_proxy 127.0.0.1:${process.env.ORIGIN_PORT}`;

export async function signIn(tab) {
  await tab.context().addCookies([{ name: 'session', value: 'ada', url: origin }]);
}

const heading = (text) => (tab) => tab.getByRole('heading', { name: text }).waitFor();

// click follows a link of the home page, and notes whether the router had to load a whole document.
function click(link, headingText) {
  return async (tab) => {
    await tab.locator('html[data-hydrated]').waitFor();
    await tab.evaluate(() => (window.isFirstDocument = true));
    await tab.getByRole('link', { name: link }).click();
    await heading(headingText)(tab);
    return tab.evaluate(() => (window.isFirstDocument ? 'client navigation' : 'full load'));
  };
}

export const journeys = {
  'home, with an image': { path: '/', next: (tab) => tab.locator('main img').evaluate((image) => image.decode()) },
  page: '/about',
  'page with a slash': '/about/',
  'page with a campaign': '/about?utm_source=Mail',
  'name in capitals': '/users/Ada',
  search: '/search?q=tea&page=2',
  'click to a page': { path: '/', next: click('About', 'About us') },
  'click to a name': { path: '/', next: click('Ada', 'User Ada') },
  'click to a search': { path: '/', next: click('Search', 'Results for tea') },
  'file, as a stranger': '/files/Report',
  'file, as a member': { path: '/files/Report', member: true },
  'click to a file, as a member': { path: '/', member: true, next: click('Report', 'File Report') },
  'streamed page': { path: '/products/kettle', next: heading('A kettle') },
  'streamed notFound()': { path: '/products/unknown', next: heading('404') },
  'no route': '/no/such/page',
};

const canonical = (...lines) => `canonical {\n${lines.join('\n')}\n}`;

export const policies = [
  {
    name: 'the recipe',
    directive: canonical('host shop.localhost', 'trailing_slash remove', 'ignore_params preset:tracking', 'except /_next/* /api/* /files/*', 'guard {\ndepth 1\n}'),
    expect: { 'page with a slash': '200 /about', 'streamed notFound()': '404 /products/unknown' },
  },
  {
    name: 'guard with depth 1, also behind the middleware',
    directive: canonical('guard {\ndepth 1\n}'),
    // To a stranger, the login page is the catch-all of /files.
    expect: { 'streamed notFound()': '404 /products/unknown', 'file, as a stranger': '404 /files/Report' },
  },
  {
    name: "guard with the build's routes",
    directive: canonical('guard {\ndepth 1\nroutes_file .next/routes-manifest.json\n}'),
  },
  {
    name: 'rules that disagree',
    directive: canonical('keep_params q', 'sort_params', 'lowercase_path', 'trailing_slash add'),
    expect: { search: '200 /search?q=tea' },
  },
];
