// A dsh plugin that stops the clocks of running tools while the box waits for the user's answer, and then tells
// the agent. Each tool keeps its limit in a timer of its own, so it is the timers that are held.
// proxy/session/waits.h has the protocol.
import { AsyncLocalStorage } from 'node:async_hooks';

import { connectToService } from './proxy-service.mjs';

export const name = 'airlock-waits';
export const inject = ['tools'];

// A shorter timer is a poll or a flush, and no limit.
const SHORTEST_LIMIT_MS = 1000;
const RECHECK_MS = 100;

/** @type {AsyncLocalStorage<boolean>} */
const isInTool = new AsyncLocalStorage();
let earlierWaits = 0;
/** @type {number | undefined} */
let waitingSince;

/** The time of all waits so far. */
const waited = () => earlierWaits + (waitingSince === undefined ? 0 : performance.now() - waitingSince);

/** @param {boolean} isWaiting */
function note(isWaiting) {
  earlierWaits = waited();
  waitingSince = isWaiting ? performance.now() : undefined;
}

function holdTimers() {
  const { setTimeout: start, clearTimeout: clear } = globalThis;
  /** @type {WeakMap<object, NodeJS.Timeout>} */
  const extensions = new WeakMap();

  /** @type {(run: (...values: unknown[]) => void, delay?: number, ...values: unknown[]) => NodeJS.Timeout} */
  function startHeld(run, delay = 0, ...values) {
    if (!(delay >= SHORTEST_LIMIT_MS && isInTool.getStore())) return start(run, delay, ...values);
    let credited = waited();
    const timer = start(function expire() {
      const owed = waited() - credited;
      credited += owed;
      if (owed < 1) run.apply(timer, values);
      else extensions.set(timer, start(expire, Math.max(owed, RECHECK_MS)).unref());
    }, delay);
    return timer;
  }

  /** @param {any} timer */
  function clearHeld(timer) {
    clear(extensions.get(timer));
    clear(timer);
  }

  // util.promisify() finds its own version of setTimeout among the properties.
  Object.defineProperties(startHeld, Object.getOwnPropertyDescriptors(start));
  Object.assign(globalThis, { setTimeout: startHeld, clearTimeout: clearHeld });
}

/** @param {any} context */
export async function apply(context) {
  /** @type {WeakMap<object, number>} */
  const waitedAtStart = new WeakMap();

  /** @type {(call: object, next: () => unknown) => unknown} */
  function aroundTool(call, next) {
    waitedAtStart.set(call, waited());
    return isInTool.run(true, next);
  }

  /** @type {(call: object, result: {content: any[]}, next: () => Promise<any>) => Promise<unknown>} */
  async function afterTool(call, result, next) {
    const seconds = Math.floor((waited() - (waitedAtStart.get(call) ?? Infinity)) / 1000);
    const decision = await next();
    if (seconds < 1 || decision.kind !== 'accept' || 'value' in decision) return decision;

    // dsh's page reads a command's exit status from the last line of a single block, so the note goes first.
    const text = `[dsh-airlock: ${seconds} s of this call were a wait for the user's approval, which no time limit counts]\n`;
    const [first, ...rest] = decision.content ?? result.content;
    const noted = first?.type === 'text' ? [{ ...first, text: text + first.text }] : [{ type: 'text', text }, first];
    return { ...decision, content: [...noted.filter(Boolean), ...rest] };
  }

  holdTimers();
  context.on('tools/execute', aroundTool, { prepend: true });
  context.on('tools/post-execute', afterTool);

  // Without it the tools keep their limits, and that is no reason to stop dsh.
  const { socket } = await connectToService('waits').catch(() => ({ socket: undefined }));
  socket?.on('data', (/** @type {Buffer} */ states) => note(states.toString().endsWith('1')));
  socket?.on('close', () => note(false)).unref();
}
