#include "tests/seatbelt/kernel/call.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tests/seatbelt/kernel/process.h"
#include "tests/seatbelt/kernel/system_log.h"
#include "tests/seatbelt/protocol.h"

uint64_t call_argument(const struct call *call, int argument)
{
    return argument ? call->arguments[argument - 1] : 0;
}

bool call_is_allowed(const struct call *call, const struct request *request)
{
    return profile_decide(call->sandbox->profile, request).is_allowed;
}

/* A report gives a socket's port, but never its address. */
static void add_object(struct text *text, const struct request *request)
{
    if (strcmp(request->operation, "file-ioctl") == 0)
        text_printf(text, "path:%s ioctl-command:%#x", request->path, request->number);
    else if (request->path || request->name)
        text_add(text, request->path ? request->path : request->name);
    else if (request->remote.exists)
        text_printf(text, "remote:*:%u", request->remote.port);
    else if (request->local.exists)
        text_printf(text, "local:*:%u", request->local.port);
}

int call_check(const struct call *call, const struct request *request)
{
    struct verdict verdict = profile_decide(call->sandbox->profile, request);
    struct text object = {0};

    if (verdict.is_allowed)
        return CALL_PROCEEDS;
    add_object(&object, request);
    if (!verdict.is_silent)
        system_log_denial(call->thread, request->operation, text_string(&object), verdict.message);
    text_free(&object);
    return verdict.seems_missing ? ENOENT : EPERM;
}

unsigned call_targets(const struct call *call, pid_t other)
{
    struct rlimit sandbox_id;

    if (other <= 0 || prlimit(other, SANDBOX_ID_LIMIT, NULL, &sandbox_id) != 0)
        return 0;
    return (process_of(other) == process_of(call->thread) ? TARGET_SELF : 0)
        | (getpgid(other) == getpgid(call->thread) ? TARGET_PGRP : 0)
        | (sandbox_id.rlim_max == call->sandbox->id ? TARGET_SAME_SANDBOX : TARGET_OTHERS);
}
