// dsh's own catalogue of providers.
const path = `${process.env.DSH_AIRLOCK_ROOT}/dsh/node_modules/@earendil-works/pi-ai/dist/providers/all.js`;
const { builtinProviders } = await import(path);
const NOT_OFFERED = /^(deepseek|cloudflare-.*|github-copilot|google-vertex|openai-codex|radius)$/;

/** Those that --setup offers, each with `id` and `getModels()`. */
export const OFFERED = builtinProviders().filter(({ id }) => !NOT_OFFERED.test(id));
