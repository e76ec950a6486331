// Asks for a URL from inside the box, with no key. Prints the status, or 0 for no answer, and then the body
// or the cause.
try {
  const response = await fetch(process.argv[2], { redirect: 'manual', signal: AbortSignal.timeout(45_000) });
  console.log(response.status, await response.text());
} catch (/** @type {any} */ error) {
  console.log(0, error.cause?.message ?? error.message);
}
export {};
