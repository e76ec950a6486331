/* What a box holds, in no platform's terms. Whatever the plan does not name is out of reach.
 * Nothing here does I/O. */
#pragma once

#include <stdint.h>

#include "launcher/limits/limits.h"
#include "launcher/os/path.h"
#include "launcher/plan/rights.h"

enum box_access { BOX_HIDDEN, BOX_READ, BOX_WRITE };
enum box_kind {
    BOX_FOLDER,
    BOX_FILE,
    BOX_LINK,
    BOX_MISSING,
    BOX_SPECIAL, /* a socket or FIFO that leads out */
};

/* Holds for all that lies under the path, unless a deeper entry says otherwise. */
struct box_path {
    char *path;
    enum box_access access;
    enum box_kind kind;
    bool is_pinned; /* it stays where it is, and is an entry even if its access is that around it */
    bool is_barred; /* a hidden folder gives an error, and does not pass for an empty one */
};

/* The repositories in the folders that a box may write. Shorter paths come first. */
struct git_paths {
    struct strings folders;  /* git folders, also those in one another */
    struct strings frozen;   /* what git obeys, in them and elsewhere; some are missing */
    struct strings settings; /* those of the frozen that take harmless changes */
    struct strings trees;    /* where such a setting may lead */
    struct strings mediated; /* the folders that only the mediator writes; see mediator.h */
};

enum box_role {
    BOX_ALONE,
    BOX_CALLER,   /* dsh's: it has a temp folder of its own too, with the broker's socket in it */
    BOX_COMMANDS, /* it runs what the broker sends; see supervisor.h */
};

/* What dsh's box and the boxes of its commands have in common. Descriptors that are not in use are -1. */
struct shared_namespaces {
    char *temp;                  /* the folder that they all write, as a box names it */
    char *temp_source;           /* the same, as the sandbox program finds it */
    int user, mounts;            /* Linux: the namespaces in which it exists */
    int network;                 /* Linux: the commands' loopback, once their first box has made it */
    const struct limits *limits; /* Linux: they size the folder */
};

enum { BOX_PORT_LIMIT = 256 };

struct box_ports {
    uint16_t items[BOX_PORT_LIMIT];
    size_t count;
};

struct port_set {
    bool has[UINT16_MAX + 1], has_udp[UINT16_MAX + 1]; /* the first is for TCP */
};

/* Unix sockets of the machine that the user lets commands use. No path has a link in it. */
struct box_sockets {
    struct strings paths;
    const char *ssh_agent; /* one of them, or NULL */
    struct links links;    /* by which the user names them */
};

/* A port of the box's loopback that stands for a port of another host. */
struct box_forward {
    uint16_t port;
    char *target; /* HOST:PORT */
};

struct box_forwards {
    struct box_forward *items;
    size_t count;
};

/* The zero value shows nothing. Strings that are const are borrowed. */
struct box_plan {
    struct box_path *paths;
    size_t path_count;
    struct links links;        /* the host's links, by which programs name those paths */
    struct strings file_paths; /* made for this run, and read-only */
    struct text *file_contents;
    struct strings withheld; /* programs on the user's PATH that the box does not see */

    /* Empty, or every right spelled out for each path at which one changes, folders first. It adds to `paths`
     * what they cannot say: create, delete and execute. */
    struct rights rights;

    struct git_paths git;   /* from the back end's mediate_git */
    const char *system_git; /* where BOX_GIT is shown too; or NULL */

    /* Both borrowed, and not for dsh itself. */
    struct box_sockets sockets;
    struct box_forwards forwards;

    struct strings essentials; /* programs that run whatever the rules say */
    struct strings scratch;    /* folders beside the temp ones in which anything may be made and deleted */

    const struct limits *limits; /* NULL for the defaults */

    enum box_role role;
    const struct shared_namespaces *shared; /* NULL for a box that is alone */
    const char *workspace, *home;
    const char *files;           /* the folder for this run's files; BOX_PROGRAM in it is `program` */
    const char *program;         /* dsh-airlock itself, which is the box's init process */
    const char *root;            /* Linux: an empty folder of ours, where the box's root is made */
    char *temp;                  /* private and writable */
    bool is_superuser;           /* the kernel grants root's number some things, even with no capability */
    const char *terminal;        /* the user's, or NULL */
    struct strings redirections; /* the files behind the user's standard streams */

    uint16_t proxy_port;          /* 0 for a box with no way out at all */
    struct box_ports local;       /* ports of the user's machine that the allowlist allows */
    struct box_ports uninspected; /* those of them on which the proxy checks no request */
    struct box_ports published;   /* ports of the box that the user's machine may reach */

    /* Where the loopback is the machine's own. */
    uint16_t canary_port;                /* the launcher listens there, and each box must fail to reach it */
    const struct port_set *closed_ports; /* unless NULL, commands may listen on and dial all other ports */
    const char *denial_tag;              /* marks the kernel's reports of this run's refusals; or NULL */

    struct strings command, environment;
};

#define BOX_PROGRAM "dsh-airlock"
#define BOX_GIT "bin/git"
#define BOX_SOCKET "airlock.sock"

/* Replaces what was said of this very path. The entry is there until the plan next changes. */
struct box_path *plan_set(struct box_plan *plan, const char *path, enum box_access access,
                          enum box_kind kind);
void plan_add_links(struct box_plan *plan, const struct links *links);
/* One that starts with #! can be run. */
void plan_add_file(struct box_plan *plan, const char *path, const char *content);
/* The same for any bytes. Leaves `content` empty. */
void plan_adopt_file(struct box_plan *plan, const char *path, struct text *content);
/* Takes NAME=VALUE, and replaces any earlier value. */
void plan_set_variable(struct box_plan *plan, const char *assignment);
void plan_printf_variable(struct box_plan *plan, const char *format, ...) PRINTF_LIKE(2);
/* Its value, or NULL. */
const char *plan_variable(const struct box_plan *plan, const char *name);

enum box_access plan_access(const struct box_plan *plan, const char *path);
/* The access that the path would have without an entry of its own. */
enum box_access plan_access_around(const struct box_plan *plan, const char *path);

/* Whether the box has a path or a link that is `folder` or lies in it. */
bool plan_shows_within(const struct box_plan *plan, const char *folder);

/* What lies right in the temp folder, the shared one if there is one, and is or holds `path`. Allocated; or
 * NULL. */
char *plan_top_in_temp(const struct box_plan *plan, const char *path);

/* Readies the plan for a renderer. Folders come before what they hold, and entries that change nothing go.
 * Each writable folder above a protected path gets an entry, and no entry can be renamed: so a protected path
 * cannot be moved aside and made anew. */
void plan_settle(struct box_plan *plan);
/* For a plan that has its paths and PATH, and has not been completed. */
void plan_copy(struct box_plan *copy, const struct box_plan *plan);
void plan_free(struct box_plan *plan);

void git_paths_free(struct git_paths *git);

static inline bool plan_has_local_servers(const struct box_plan *plan)
{
    return plan->closed_ports && plan->role != BOX_CALLER;
}

bool ports_contain(const struct box_ports *ports, uint16_t port);
/* False once the list is full. */
bool ports_add(struct box_ports *ports, uint16_t port);
