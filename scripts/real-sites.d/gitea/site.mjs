// Gitea, with the repositories of install.mjs. main.mjs describes the exports.
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

export const origin = 'http://git.localhost';
export const serve = `reverse_proxy 127.0.0.1:${process.env.ORIGIN_PORT}`;
export const recipe = 'Gitea';

export const mainText = '.page-content';
export const member = { form: '/user/login', fields: { user_name: 'editor', password: 'editor-password' }, mark: '#navbar a[href="/user/settings"]' };
export const neverFollow = /\/user\/logout|\/action\/|[?&]lang=/;

const repository = '/team/handbook';
const file = (name) => `${repository}/src/branch/main/docs/${name}`;
const wiki = (name) => `${repository}/wiki/${name}`;

export const pages = [
  repository,
  '/team',
  '/explore/repos',
  `${repository}/issues`,
  `${repository}/issues/1`,
  ...['C++', 'Inc.', 'Yahoo%21', 'Go%20%28game%29', encodeURI('日本語')].map(file),
  ...['Apple', 'A%2F%2FB', '%2Fdev%2Fnull', encodeURI('Привет-мир')].map(wiki),
  `${repository}/commits/branch/main`,
  '/explore/repos?q=hand&sort=alphabetically',
];

export const duplicates = {
  '.git': { [`${repository}.git`]: repository },
  '?page=1': { [`${repository}/issues?page=1`]: `${repository}/issues`, '/explore/repos?page=1': '/explore/repos' },
  'default filter': { [`${repository}/issues?state=open`]: `${repository}/issues` },
  'issue as a pull request': { [`${repository}/pulls/1`]: `${repository}/issues/1` },
  'leading zero': { [`${repository}/issues/01`]: `${repository}/issues/1` },
  'old address of a file': { [`${repository}/src/main/docs/Inc.`]: file('Inc.') },
  'title as typed': { [file('Yahoo!')]: file('Yahoo%21') },
};

// The programs get no settings of the user's, such as a proxy or stored passwords.
async function run(program, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };
  return (await promisify(execFile)(program, args, { env })).stdout;
}

// clone returns the commit that it got. Git takes every name under localhost to be loopback.
const clone = (authority, name) => async (port) => {
  const folder = mkdtempSync('../clone-');
  await run('git', 'clone', '--quiet', `http://${authority}:${port}/team/${name}.git`, folder);
  return run('git', '-C', folder, 'rev-parse', 'HEAD');
};

const callApi = (host, path) => (port) => {
  const header = `Authorization: token ${readFileSync('token')}`;
  return run('curl', '--silent', '--show-error', '--fail', '--location', '--connect-to', `::127.0.0.1:${port}`, '--header', header, `http://${host}/api/v1${path}`);
};

export const clients = {
  'git clone': clone('git.localhost', 'handbook'),
  'git clone through www': clone('www.git.localhost', 'handbook'),
  'git clone with credentials': clone('editor:editor-password@git.localhost', 'private'),
  'git clone with credentials through www': clone('editor:editor-password@www.git.localhost', 'private'),
  'API client with a token': callApi('git.localhost', '/user'),
  'API client with a token through www': callApi('www.git.localhost', '/user'),
  // Gitea reads ?ref= here, so this fails under a block that hides it everywhere.
  'API client that names a commit in ?ref=': async (port) => {
    const [, first] = JSON.parse(await callApi('git.localhost', '/repos/team/handbook/commits')(port));
    return callApi('git.localhost', `/repos/team/handbook/contents?ref=${first.sha}`)(port);
  },
};
