// WordPress, with the posts of install.php. main.mjs describes the exports.
import { resolve } from 'node:path';

export const origin = 'http://blog.localhost';
export const serve = `root ${resolve('blog')}\nphp_fastcgi unix/${resolve('php.sock')}\nfile_server`;

export const recipe = 'WordPress';

export const mainText = 'main';
export const member = { form: '/wp-login.php', fields: { log: 'editor', pwd: 'editor' }, mark: '#wpadminbar' };
// Every link that acts has a nonce. Opening an editor makes a draft or locks a post.
export const neverFollow = /_wpnonce=|post-new\.php|action=edit/;

const russian = '/2024/05/%d0%bf%d1%80%d0%b8%d0%b2%d0%b5%d1%82-%d0%bc%d0%b8%d1%80/';
const japanese = '/2024/05/%e6%97%a5%e6%9c%ac%e8%aa%9e/';

export const pages = [
  '/',
  '/about/',
  '/2024/05/post/',
  ...['apple', 'c', 'a-b', 'dev-null', 'inc', 'yahoo', 'yahoo-2', 'go-game'].map((slug) => `/2024/04/${slug}/`),
  russian,
  japanese,
  '/category/news/',
  '/page/2/',
  '/?s=text&post_type=post',
];

export const duplicates = {
  '?p=': { '/?p=101': '/2024/05/post/', '/?p=103': japanese, '/?page_id=106': '/about/' },
  '?replytocom=': { '/2024/05/post/?replytocom=2': '/2024/05/post/' },
  'first page': { '/page/1/': '/', '/category/news/?paged=1': '/category/news/' },
  '/index.php/': { '/index.php/about/': '/about/' },
  'short month': { '/2024/5/post/': '/2024/05/post/' },
  'junk before a category': { '/category/x/y/news/': '/category/news/' },
};

export async function signIn(tab) {
  await tab.goto(`${origin}/wp-login.php?redirect_to=/about/`);
  // The form moves the focus shortly after it loads, so the fields are not typed into.
  await tab.locator('#loginform').evaluate((form) => {
    form.log.value = 'editor';
    form.pwd.value = 'editor';
  });
  await tab.locator('#wp-submit').click();
  await tab.locator('#wpadminbar').waitFor();
}

// saveDraft changes the draft in the block editor, which saves it through the REST API.
async function saveDraft(tab) {
  await tab.waitForFunction(() => window.wp?.data?.select('core/editor')?.getCurrentPostId());
  await tab.evaluate(async () => {
    const excerpt = `Saved at ${Date.now()}`;
    wp.data.dispatch('core/editor').editPost({ excerpt });
    await wp.data.dispatch('core/editor').savePost();
    const saved = await wp.apiFetch({ path: '/wp/v2/posts/105?context=edit' });
    if (saved.excerpt.raw !== excerpt) throw new Error('the draft was not saved');
  });
}

async function clickPermalink(tab) {
  await tab.getByRole('link', { name: '日本語' }).first().click();
  await tab.getByRole('heading', { name: '日本語', level: 1 }).waitFor();
  await tab.waitForLoadState();
}

export const journeys = {
  'click to a Japanese post': { path: '/', next: clickPermalink },
  post: '/2024/05/post/',
  'post without its slash': '/2024/05/post',
  'post under www': 'http://www.blog.localhost/2024/05/post/',
  'post with a short month': '/2024/5/post/',
  'Russian permalink': '/2024/05/%d0%bf%d1%80%d0%b8%d0%b2%d0%b5%d1%82-%d0%bc%d0%b8%d1%80/',
  'Russian, as typed': '/2024/05/привет-мир/',
  'page in capitals': '/About/',
  'short link': '/?p=103',
  'category with a tag, under junk': '/category/x/y/news/',
  'category without, under junk': '/category/x/y/events/',
  search: '/?s=text&utm_source=mail',
  missing: '/no/such/page/',
  'private post, as a stranger': '/2024/05/staff-only',
  'private post, as the editor': { path: '/2024/05/staff-only', member: true },
  'preview of a draft': { path: '/?p=105&preview=true', member: true },
  'save in the block editor': { path: '/wp-admin/post.php?post=105&action=edit', member: true, next: saveDraft },
};

const canonical = (...lines) => `canonical {\n${lines.join('\n')}\n}`;

export const policies = [
  {
    name: 'the recipe',
    expect: {
      'page in capitals': '200 /about/',
      'post with a short month': '200 /2024/05/post/',
      'category with a tag, under junk': '200 /category/news/',
    },
  },
  { name: 'a bare canonical, against lower-case escapes', directive: 'canonical' },
  { name: 'a host that disagrees', directive: canonical('host www.blog.localhost') },
  { name: 'a slash that disagrees', directive: canonical('trailing_slash remove') },
  {
    name: "the site's own sitemap",
    directive: canonical('listed_form url /wp-sitemap.xml', 'guard {\nsitemap_url /wp-sitemap.xml\n}'),
    expect: { 'page in capitals': '200 /about/' },
  },
];
