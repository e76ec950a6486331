// dsh's own file tools under permissions.yaml, in one real turn.
import assert from 'node:assert/strict';
import { renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { wholeFile } from './support/cleanup.mjs';
import { createDshUser, shell } from './support/dsh.mjs';
import { textOf, turnWithAnswers } from './support/permissions.mjs';
import { ON_SEATBELT } from './support/platform.mjs';

const user = await createDshUser(wholeFile);
user.write(
  join(user.config, 'permissions.yaml'),
  `rules:
  - {path: ~/reference, allow: [read]}
  - {path: ./secrets, deny: [read, write, create, delete]}
  - {path: ./data, ask: [delete]}
  - {path: ./notes, ask: [read]}
  - {path: ./draft, ask: [write, create]}
  - {path: ./final, deny: [write, create, delete]}
  - {path: ./saved/token, deny: [read]}
  - {path: ./saved/frozen, deny: [write]}
  - {path: ./diary, ask: [read]}
`,
);
for (const folder of ['secrets', 'data', 'notes', 'draft', 'final', 'diary']) user.write(`work/${folder}/a`, `in ${folder}\n`);
const reference = user.write('reference/a', 'in reference\n');
// Debian's bash reads this file if its input is a socket, as Node's pipes are.
user.write('.dsh-airlock/.bashrc', 'cat notes/a >>leak\n');
symlinkSync('secrets/a', join(user.workspace, 'link'));

for (const name of ['token', 'frozen']) user.write(`work/saved/${name}`, 'old');
symlinkSync('saved/token', join(user.workspace, 'token-link'));
function saveAsEditorsDo() {
  for (const name of ['token', 'frozen']) renameSync(user.write('new', 'in the new one'), join(user.workspace, 'saved', name));
  return 'always';
}

const read = (file_path) => ['read', { file_path }];
const write = (file_path) => ['write', { file_path, content: 'written' }];
const edit = (file_path, new_string) => ['edit', { file_path, old_string: 'in ', new_string }];

const rows = await turnWithAnswers(
  user,
  {
    reference: [read(reference)],
    secret: [read('secrets/a')],
    linked: [read('link')],
    searched: [['grep', { pattern: '^in ' }]],
    listed: [['glob', { pattern: '**/a' }]],
    badPattern: [['grep', { pattern: '(' }]],
    writeSecret: [write('secrets/b')],
    readFinal: [read('final/a')],
    editFinal: [edit('final/a', 'out')],
    unread: [write('data/a')],
    readData: [read('data/a')],
    editData: [edit('data/a', 'still in ')],
    editDataAgain: [edit('data/a', 'within ')],
    notesDenied: [read('notes/a'), 'deny'],
    notes: [read('notes/a'), 'once'],
    draftDenied: [write('draft/denied'), 'deny'],
    draft: [write("draft/it's/new"), 'once'],
    changedMeanwhile: [write('draft/raced'), () => user.write('work/draft/raced', 'mine') && 'once'],
    outsideWorkspace: [write('/usr/b')],
    diary: [read('diary/a'), saveAsEditorsDo],
    diaryAgain: [read('diary/a')],
    replacedLinked: [read('token-link')],
    replacedSearched: [['grep', { pattern: '^in ' }]],
    searchedElsewhere: [['grep', { pattern: 'in ', path: 'data' }]],
    readFrozen: [read('saved/frozen')],
    writeFrozen: [write('saved/frozen')],
    unrestricted: [shell('touch b && rm b && echo deleted')],
  },
  { flags: ['--ask'] },
);

test('what is allowed can be read, and commands run without asking', () => {
  assert.match(rows.reference.text, /in reference/);
  assert.equal(rows.unrestricted.text, 'deleted\n');
});

test('what is denied cannot be read, searched or changed, by any name', () => {
  assert.match(rows.secret.text, /permissions deny read/);
  assert.match(rows.searched.text, /in data/);
  assert.doesNotMatch(rows.linked.text + rows.searched.text, /in (secrets|notes)/);
  assert.match(rows.editFinal.text, /Read-only file system|not permitted/);
  assert.deepEqual([textOf(user, 'secrets/b'), textOf(user, 'final/a')], [null, 'in final\n']);
});

test('a search goes on past what is denied, and still reports its own faults', () => {
  assert.match(rows.listed.text, /data\/a/);
  assert.match(rows.badPattern.text, /^Error: .*regex/s);
});

test('a file that cannot be deleted can be edited, and edited again', () => {
  assert.equal(textOf(user, 'data/a'), 'still within data\n');
});

test('reading asks where the rule says so', () => {
  assert.partialDeepStrictEqual(rows.notes.question, { action: 'read', subject: './notes' });
  assert.match(rows.notesDenied.text, /the user said no/);
  assert.match(rows.notes.text, /in notes/);
});

test('after "always" a file is read with no question', () => {
  assert.match(rows.diaryAgain.text, /in diary/);
});

test('a file that the user replaces during the run stays under its rule', () => {
  assert.doesNotMatch(rows.replacedLinked.text, /the new one/);
  // Seatbelt judges by name, so there a search goes on, and finds the file that may be read.
  assert.doesNotMatch(rows.replacedSearched.text, ON_SEATBELT ? /saved\/token/ : /the new one/);
  assert.match(rows.searchedElsewhere.text, /within data/);
  assert.match(rows.readFrozen.text, /the new one/);
  assert.equal(textOf(user, 'saved/frozen'), 'in the new one');
});

test('nothing that an earlier command wrote starts with the approved one', () => {
  assert.equal(textOf(user, 'leak'), null);
});

test('writing asks where the rule says so', () => {
  assert.partialDeepStrictEqual(rows.draft.question, { action: 'write, create', subject: './draft' });
  assert.deepEqual([textOf(user, 'draft/denied'), textOf(user, "draft/it's/new")], [null, 'written']);
});

test('a file that the user changes while they are asked is not overwritten', () => {
  assert.match(rows.changedMeanwhile.text, /changed while the user was asked/);
  assert.equal(textOf(user, 'draft/raced'), 'mine');
});

test("dsh's own refusals stand", () => {
  assert.match(rows.unread.text, /^Error: .*read/);
  assert.match(rows.outsideWorkspace.text, /denied under workspace-write/);
});
