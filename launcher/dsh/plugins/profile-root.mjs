// dsh writes its profile's cordis.yml anew at each boot, with the same text, and a second dsh that reads it
// meanwhile finds it empty. Node loads this first, so that the file is left alone and can be read-only.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const write = fs.writeFileSync;

fs.writeFileSync = (file, text, options) => {
  const isRoot = typeof file === 'string' && file.endsWith('/cordis.yml') && fs.existsSync(file);
  if (!isRoot || fs.readFileSync(file, 'utf8') !== text) write(file, text, options);
};
syncBuiltinESMExports();
