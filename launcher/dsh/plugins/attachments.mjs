// A dsh plugin that lets dsh store images. Before the first, dsh sets the mode of its home, which is read-only
// and private already. Giving it another home would lose the images of earlier sessions.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

export const name = 'airlock-attachments';

export function apply() {
  const { chmod } = fs;

  fs.chmod = async (path, mode) => (path === process.env.DSH_HOME ? undefined : chmod(path, mode));
  syncBuiltinESMExports();
}
