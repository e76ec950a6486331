// Loaded before dsh, which would take variables for its own process from the workspace's .env. Commands may write
// that file, and a variable such as RIPGREP_CONFIG_PATH would have dsh's box run their program.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { resolve } from 'node:path';

const { readFileSync } = fs;
const path = resolve('.env');

/** @type {(file: any, options?: any) => any} */
const readAllButThat = (file, options) => (file === path ? '' : readFileSync(file, options));

fs.readFileSync = readAllButThat;
syncBuiltinESMExports();
