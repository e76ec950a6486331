/* What the fake services answer. The path of a request says which service it is for.
 *
 *   POST .../chat/completions   an OpenAI-style model     GET /res/v1/web/search   Brave
 *   POST /v1/messages           an Anthropic-style model  POST /search             Tavily
 *   GET /page                   a web page                GET /search              SearXNG
 *
 * A model follows a script in the task: FAKE_SCRIPT, then a JSON list of {"name", "arguments"}. It calls
 * those tools one by one, and then replies with FAKE_GREETING and all their results. */
#pragma once

#include "lib/base/text.h"
#include "lib/wire/http_head.h"

#define FAKE_SCRIPT "Call these tools: "
#define FAKE_GREETING "The fake model is done."

/* Adds a whole HTTP response. */
void fake_reply(const struct http_head *request, struct cursor body, struct text *response);
