/* Judges a whole request to a model's host, which could pass it on to others. Nothing here does I/O. */
#pragma once

#include "lib/base/text.h"
#include "lib/policy/policy.h"

struct model_request {
    const struct policy *policy;
    const struct endpoint *target;
    bool is_local;                  /* the server is on this machine */
    struct cursor method, resource; /* path and query, as written */
    bool is_websocket;
    struct text *body; /* may be rewritten */
};

/* Begin with the zero value. */
struct model_review {
    enum reason refusal;         /* or REASON_NONE */
    struct text subject;         /* the field or model that it is about */
    struct strings other_models; /* named anywhere but in the top-level `model` */
    bool names_deepseek;         /* in any of its models */
    bool uses_cloud;             /* a local Ollama would pass it to ollama.com */
    bool excludes_deepseek;      /* the host has been told not to pass it there */
};

/* Whether a path is that of a well-known API for inference. */
bool model_path_is_known(struct cursor path);

void model_review(struct model_review *review, const struct model_request *request);
void model_review_free(struct model_review *review);
