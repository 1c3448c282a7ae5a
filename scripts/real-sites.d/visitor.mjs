// A plain HTTP client that sends each address byte for byte, follows redirects and keeps cookies.
import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { parse } from 'node-html-parser';

const mostHops = 10;
const browserHeaders = {
  'User-Agent': 'Mozilla/5.0 (X11; Linux x86_64)',
  Accept: 'text/html,application/xhtml+xml,*/*;q=0.8',
  'Accept-Language': 'en-US,en',
};

// split takes an address apart without respelling it, as `new URL` would. The query keeps its "?".
export function split(address) {
  const [, host, path, query] = address.match(/^\w+:\/\/([^/?]*)([^?]*)(.*)$/);
  return { host, path, query };
}

// resolveLink returns the address that a browser would request for a link.
export function resolveLink(link, base) {
  return new URL(link, base).href.split('#')[0];
}

export class Visitor {
  // Every request goes to `port` on loopback, whatever its host. `cookies` holds a Map for each host.
  constructor(port, cookies = new Map()) {
    this.port = port;
    this.cookies = cookies;
  }

  // open follows redirects, and returns the last response with its `address` and the number of `hops`.
  async open(address, form) {
    for (let hops = 0; hops <= mostHops; hops++) {
      const response = await this.#send(address, hops ? undefined : form);
      const { location } = response.headers;
      if (!location || response.status < 300 || response.status > 399) return { ...response, address, hops };
      address = resolveLink(location, address);
    }
    throw new Error('too many redirects');
  }

  // submit fills in the form that has the given fields, and posts it with its hidden ones.
  async submit(address, fields) {
    const page = await this.open(address);
    const form = parse(page.body.toString()).querySelector(`input[name="${Object.keys(fields)[0]}"]`).closest('form');
    const hidden = form.querySelectorAll('input[type=hidden]').map((input) => [input.getAttribute('name'), input.getAttribute('value') ?? '']);
    const values = new URLSearchParams({ ...Object.fromEntries(hidden), ...fields });
    return this.open(resolveLink(form.getAttribute('action') ?? '', page.address), values.toString());
  }

  async #send(address, form) {
    const { host, path, query } = split(address);
    if (!this.cookies.has(host)) this.cookies.set(host, new Map());
    const cookies = this.cookies.get(host);
    const headers = { Host: host, ...browserHeaders };
    if (cookies.size) headers.Cookie = [...cookies.values()].join('; ');
    if (form) headers['Content-Type'] = 'application/x-www-form-urlencoded';

    const method = form ? 'POST' : 'GET';
    const sent = request({ host: '127.0.0.1', port: this.port, method, path: path + query, headers, signal: AbortSignal.timeout(60_000) });
    const [response] = await once(sent.end(form), 'response');
    for (const line of response.headers['set-cookie'] ?? []) {
      const [pair] = line.split(';');
      const [name] = pair.split('=');
      if (/;\s*max-age=0/i.test(line)) cookies.delete(name);
      else cookies.set(name, pair);
    }
    return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
  }
}
