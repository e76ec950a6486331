// What the search and fetch plugins share: reading a reply, and saying why there was none.

const BODY_LIMIT = 5 * 1024 * 1024;

/**
 * Reads a body as text, in the encoding that its header names, and stops at the limit.
 * @param {Response} response
 */
export async function readBody(response) {
  const chunks = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > BODY_LIMIT) break;
  }
  const charset = /charset="?([\w-]+)/i.exec(response.headers.get('content-type') ?? '')?.[1];
  const text = new TextDecoder(charset).decode(Buffer.concat(chunks, Math.min(size, BODY_LIMIT)));
  return { text, truncated: size > BODY_LIMIT };
}

/**
 * The innermost cause of a failed fetch, whose own message is only "fetch failed".
 * @param {unknown} error
 * @returns {string}
 */
export function causeOf(error) {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error.cause ? causeOf(error.cause) : error.message;
}
