/* The parts of the Linux back end. */
#pragma once

#include "launcher/sandbox/backend.h"

/* Writes the compiled filter to `fd`. */
MUST_CHECK bool seccomp_write_filter(int fd, struct error *error);

/* Fails, with the rule's origin, if Linux cannot enforce a plan's `rights`. */
MUST_CHECK bool rights_check(const struct rights *rights, struct error *error);
/* Among mounts that are not the host's, before root_make(). */
MUST_CHECK bool rights_mount(const struct rights *rights, struct error *error);

/* Writes one of the kernel's files. Sets errno. */
bool setting_write(const char *path, const char *value);

/* These give this process the right to mount, among mounts that are not the host's. They set errno. */
bool namespaces_make(void);
bool namespaces_join(const struct shared_namespaces *shared);

/* Mounts the box's whole file system at the plan's `root`. */
MUST_CHECK bool root_make(const struct box_plan *plan, struct error *error);
/* Adds, for each of these folders, a writable mount that is attached nowhere. */
MUST_CHECK bool mounts_copy_writable(const struct strings *folders, struct descriptors *mounts,
                                     struct error *error);
/* Sets errno. */
bool mount_on_itself(const char *path, bool is_executable);

/* For a process with every capability over the box's network. Makes every address lead to the box itself, and
 * gives the proxy the sockets on which it sees lookups and attempts that go round it. */
MUST_CHECK bool capture_set_up(int proxy_channel, struct error *error);

/* As backend.h has them. */
MUST_CHECK bool netns_choose_port(struct box_plan *plan, int proxy_channel, struct error *error);
MUST_CHECK bool netns_connect(const struct box_plan *plan, int network, int proxy_channel, pid_t *helper,
                              struct error *error);
void shared_namespaces_name(struct shared_namespaces *shared, const char *state);
MUST_CHECK bool shared_namespaces_open(struct shared_namespaces *shared, struct error *error);
void shared_namespaces_close(struct shared_namespaces *shared);

/* For the netns helper: whether a process in one of these boxes, each given by a pidfd of its init process,
 * holds the other end of a TCP connection. */
bool connection_is_from(int connection, const struct descriptors *inits);
