// Fills Gitea through its API, and writes the editor's token to the file `token`.
import { readFileSync, writeFileSync } from 'node:fs';

const titles = JSON.parse(readFileSync('../titles.json'));
const base64 = (text) => Buffer.from(text).toString('base64');

async function post(path, body) {
  const response = await fetch(`http://127.0.0.1:${process.env.ORIGIN_PORT}/api/v1${path}`, {
    method: 'POST',
    headers: { Authorization: `Basic ${base64('editor:editor-password')}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
  return response.json();
}

await post('/orgs', { username: 'team' });
await post('/orgs/team/repos', { name: 'handbook', auto_init: true });
await post('/orgs/team/repos', { name: 'private', auto_init: true, private: true });

// Git has no empty folder names, so A//B is the file A/B.
const files = titles.map((title) => ({ operation: 'create', path: `docs/${title}`.replaceAll('//', '/'), content: base64(`The text of ${title}.\n`) }));
await post('/repos/team/handbook/contents', { files });
for (const title of ['Home', ...titles]) {
  await post('/repos/team/handbook/wiki/new', { title, content_base64: base64(`The text of ${title}.`) });
}
await post('/repos/team/handbook/issues', { title: 'C++', body: 'An open issue.' });
await post('/repos/team/handbook/issues', { title: 'Yahoo!', body: 'A closed issue.', closed: true });

const token = await post('/users/editor/tokens', { name: 'client', scopes: ['read:user', 'read:repository'] });
writeFileSync('token', token.sha1);
