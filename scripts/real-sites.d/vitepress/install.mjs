// Writes the site's Markdown files. A folder cannot have an empty name, so A//B is the file A/B.md.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const titles = JSON.parse(readFileSync('../titles.json'));

function write(file, title, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `# ${title}\n\n${text}\n`);
}

for (const title of titles) write(`topics/${title}.md`, title, `The text of ${title}. See the [guide](/guide/).`);
write('topics/index.md', 'Topics', titles.map((title) => `- [${title}](<./${title.replace(/^\/|(?<=\/)\//, '')}.md>)`).join('\n'));
write('guide/index.md', 'Guide', 'Begin with the [first steps](./first-steps.md).');
write('guide/first-steps.md', 'First steps', 'Choose one of the [topics](../topics/index.md).');
write('index.md', 'Home', 'Read the [guide](./guide/index.md).');
