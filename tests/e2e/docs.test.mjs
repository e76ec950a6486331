// What the manual points at: links, their anchors, and files of the tree that it names.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';

const SOURCE = join(import.meta.dirname, '../..');
const INDEX = 'docs/README.md';
const PAGES = ['.', 'docs', 'docs/how-to'].flatMap((folder) =>
  readdirSync(join(SOURCE, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);

const proseOf = (page) => readFileSync(join(SOURCE, page), 'utf8').replace(/^```[^]*?^```/gm, '');
const findAll = (page, pattern) => [...proseOf(page).matchAll(pattern)].map((match) => match[1]);

// As GitHub makes them.
const anchorsOf = (page) =>
  findAll(page, /^#+ (.*)/gm).map((title) => title.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'));

function assertAllHold(pattern, holds) {
  const found = PAGES.flatMap((page) => findAll(page, pattern).map((target) => ({ page, target })));
  assert.notEqual(found.length, 0);
  assert.deepEqual(found.filter((reference) => !holds(reference)), []);
}

test('every relative link leads to a file, and to a heading in it', () => {
  assertAllHold(/\]\((?!https?:)([^)]+)\)/g, ({ page, target }) => {
    const [path, anchor] = target.split('#');
    const file = path ? join(dirname(page), path) : page;
    return existsSync(join(SOURCE, file)) && (!anchor || anchorsOf(file).includes(anchor));
  });
});

test('every path of the tree that a page names exists', () => {
  assertAllHold(
    /`((?:allowlists|bench|certs|docs|launcher|lib|packaging|profiles|proxy|tests)\/[\w./-]*)`/g,
    ({ target }) => target.includes('NAME') || existsSync(join(SOURCE, target)),
  );
});

const pagesLinkedFrom = (page) => findAll(page, /\]\(([^)#]+)/g).map((path) => join(dirname(page), path));

test('the README leads to the index of the manual, and the index to every page', () => {
  const linked = [INDEX, ...pagesLinkedFrom(INDEX)];
  assert.ok(pagesLinkedFrom('README.md').includes(INDEX));
  assert.deepEqual(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page)), []);
});

test('every test that the table of limits names exists', () => {
  const cells = findAll('docs/limits.md', /\| (`[^|]*`) \|$/gm);
  const names = cells.flatMap((cell) => cell.match(/[\w-]+/g));
  const files = readdirSync(join(SOURCE, 'tests'), { recursive: true }).map((path) => basename(path));
  assert.notEqual(names.length, 0);
  assert.deepEqual(names.filter((name) => !files.includes(`${name}.test.mjs`) && !files.includes(`${name}.c`)), []);
});
