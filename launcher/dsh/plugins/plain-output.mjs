// A dsh plugin. A headless turn prints what the model, or its host, has sent. A terminal would obey the control
// codes in that, so they are shown as \xNN: also in a pipe or a file, which may end up on a terminal.
export const name = 'airlock-plain-output';

const CONTROL_CODE = /(?![\t\n]|\r\n)\p{Cc}/gu;

/** @param {string} code */
const spell = (code) => `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`;

/** @param {NodeJS.WriteStream} stream */
function filter(stream) {
  const write = stream.write.bind(stream);

  /** @type {(text: string | Uint8Array, ...rest: any[]) => boolean} */
  stream.write = (text, ...rest) => write(Buffer.from(text).toString().replace(CONTROL_CODE, spell), ...rest);
}

/** @param {{inject(services: string[], callback: () => void): void}} context */
export function apply(context) {
  // Whatever its name, a profile that runs one turn has this service. Another may be drawing a screen.
  context.inject(['headlessStartup'], () => [process.stdout, process.stderr].forEach(filter));
}
