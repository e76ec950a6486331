/* The part of a scan that goes where git's settings lead: to more settings, to hooks among the workspace's
 * own files, and to remotes that are folders. */
#pragma once

#include "launcher/scan/findings.h"

/* A zero checkout stands for the user's own settings. */
void scan_follow_settings(struct scan *scan, const struct git_checkout *checkout);
/* For each checkout that the scan has found. */
void scan_follow_all(struct scan *scan);
