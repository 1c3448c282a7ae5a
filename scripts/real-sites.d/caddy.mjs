// Runs Caddy on a free port of loopback, in the current folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function handlerWarnings(log) {
  const entries = log.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  const warnings = entries.filter((entry) => entry.logger?.includes('canonical') && entry.level !== 'info');
  return [...new Set(warnings.map((w) => [w.msg, w.kind, w.rules, w.url, w.error].filter(Boolean).join(' ')))];
}

// withCaddy serves a site's Caddyfile lines for every host while `use` runs, and returns its result.
// `use` gets the port, and a function that lists the handler's warnings so far.
export async function withCaddy(binary, lines, use) {
  const port = await freePort();
  const config = `${port}.Caddyfile`;
  writeFileSync(config, `{\nadmin off\nauto_https off\ngrace_period 1s\n}\nhttp://:${port} {\nbind 127.0.0.1\n${lines}\n}\n`);
  const env = { ...process.env, XDG_DATA_HOME: process.cwd(), XDG_CONFIG_HOME: process.cwd() };
  const caddy = spawn(binary, ['run', '--adapter', 'caddyfile', '--config', config], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(caddy, 'close');
  const log = [];
  await new Promise((started, failed) => {
    closed.then(() => failed(new Error(`Caddy ended:\n${log.join('\n')}`)), failed);
    createInterface(caddy.stderr).on('line', (line) => {
      log.push(line);
      if (line.includes('serving initial configuration')) started();
    });
  });
  try {
    return await use({ port, warnings: () => handlerWarnings(log) });
  } finally {
    caddy.kill();
    await closed;
  }
}
