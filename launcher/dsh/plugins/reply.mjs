// What the search and fetch plugins share: reading a reply, and saying why there was none.

const BODY_LIMIT = 5 * 1024 * 1024;
// HTML asks for the first 1,024 bytes, but browsers look through the whole head, and pages count on it.
const HEAD_LIMIT = 64 * 1024;
const DECLARATION = /<!--[^]*?(?:-->|$)|<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w-]+)/gi;

/**
 * In a browser's order: the byte order mark, the header, the markup's own word. An unknown name is passed over.
 * @param {Buffer} body
 * @param {string} type
 */
function decoderOf(body, type) {
  const head = body.toString('latin1', 0, HEAD_LIMIT);
  const declared = /html|xml|^$/i.test(type) ? [...head.matchAll(DECLARATION)] : [];
  const names = [
    head.startsWith('\xef\xbb\xbf') ? 'utf-8' : { '\xff\xfe': 'utf-16le', '\xfe\xff': 'utf-16be' }[head.slice(0, 2)],
    /charset=["']?([\w-]+)/i.exec(type)?.[1],
    // What could be read as ASCII is not UTF-16, whatever it says.
    ...declared.map(([, name]) => name?.replace(/^utf-16.*/i, 'utf-8')),
  ];
  for (const name of names.filter(Boolean)) {
    try {
      return new TextDecoder(name);
    } catch {
      continue;
    }
  }
  return new TextDecoder();
}

/**
 * Reads a body as text, in the encoding that it names, and stops at the limit.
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
  const body = Buffer.concat(chunks, Math.min(size, BODY_LIMIT));
  const text = decoderOf(body, response.headers.get('content-type') ?? '').decode(body);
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
