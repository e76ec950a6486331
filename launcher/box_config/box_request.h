/* What a box is to run, and what it needs beyond what every box has. */
#pragma once

#include "launcher/plan/rights.h"
#include "lib/base/string_list.h"

/* The zero value of each member is the usual choice. */
struct box_request {
    struct strings command;     /* looked up on the box's PATH */
    struct strings environment; /* NAME=VALUE; outranks the box's own variables, but not a placeholder */
    struct strings passed;      /* the user's --env: NAME or NAME=VALUE, refused if it is a key */
    /* Paths that exist. The deeper one outranks, and at one depth writable outranks read-only. */
    struct strings readable, writable;
    struct strings tools; /* programs to show with their installation, such as the chosen Node */
    struct strings file_names, file_contents; /* see box_request_add_file() */
    struct strings published;                 /* ports of the box that the user's own programs may reach */
    struct strings sockets, forwards;         /* the user's --socket and --forward */
    bool has_ssh_agent;
    bool only_reads_workspace;   /* and its repository; its hard links can then stay */
    const struct rights *rights; /* borrowed, or NULL; read after the authorizer's on_run */
    bool runs_commands; /* this box is dsh's, and starts its commands in others; see broker/broker.h */
};

/* The box reads this text as `paths->files`/NAME. The name may hold folders. */
void box_request_add_file(struct box_request *request, const char *name, const char *content);
void box_request_free(struct box_request *request);
