/* The proof's turns: each is real dsh in the real box, with a task that the fake model follows. */
#pragma once

#include "launcher/checks/proof/proof.h"
#include "launcher/dsh/launch.h"

enum turn_kind {
    TURN_QUIET = 1,   /* dsh alone, which must talk to the fakes and nothing else */
    TURN_SHELL = 2,   /* the agent's shell tries to get out */
    TURN_CONTROL = 4, /* DeepSeek's rows are left on, and the trap must fire */
    TURN_ROUTES = 8,  /* the agent asks allowed hosts to pass data on, and prints a secret */
};

struct turn {
    const char *name; /* also of its log */
    const char *title;
    enum turn_kind kind;
    const char *model, *search; /* "local/..." and "searxng" are on the fakes' port */
    const char *hosts[3];       /* all that it may contact */
    const char *finding;        /* it searches, and this must be in its reply */
};

/* Ends with a NULL name. */
extern const struct turn turns[];

/* Lets a test break a guard: sees the launch and its request before either is used. */
typedef void turn_fault_injector(struct proof *proof, struct launch *launch, struct run_request *request);

/* Runs the turn, and adds its checks and its log to the proof. False if dsh could not be started.
 * `inject_fault` may be NULL. */
MUST_CHECK bool turn_take(struct proof *proof, const struct turn *turn, turn_fault_injector *inject_fault,
                          struct error *error);
