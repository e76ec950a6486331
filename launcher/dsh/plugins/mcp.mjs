// A dsh plugin that tells the user of an MCP server that did not start. dsh says so only in a log that nobody sees.
export const name = 'airlock-mcp';

const FAILURE = /^mcp-client\((.+?)\): connection attempt failed: (.*)/s;
const MOST_DETAIL = 400;

/** @param {any} context */
export function apply({ logger }) {
  const told = new Set();

  /** @param {{args: unknown[]}} message */
  function tell({ args }) {
    const [, server, cause] = (typeof args[0] === 'string' && FAILURE.exec(args[0])) || [];
    if (!server || told.has(server)) return;
    told.add(server);
    const detail = cause.slice(0, MOST_DETAIL).replace(/\p{Cc}+/gu, ' ');
    console.error(`dsh-airlock: the MCP server "${server}" did not start, so the agent lacks its tools: ${detail}`);
  }
  logger.exporter({ levels: { default: 2 }, export: tell });
}
