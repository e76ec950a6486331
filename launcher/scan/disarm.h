/* Makes harmless what a box has left for the user's git to run. Hooks, settings and pointers are renamed, so
 * nothing is lost. */
#pragma once

#include "launcher/scan/protection.h"

enum note_topic { TOPIC_DANGEROUS, TOPIC_LATE, TOPIC_DISARMED, TOPIC_AUTO_RUN, TOPIC_UNSIGNED, TOPIC_COUNT };

/* Set the first two, and leave the rest zero. */
struct disarming {
    const struct scan *before;
    const struct protection *protection;
    time_t box_ended; /* unless 0, what changed after this is only named: it may be the user's */

    struct text lines[TOPIC_COUNT];
    size_t counts[TOPIC_COUNT];
};

/* While the box runs: acts on a scan of some checkouts, and adds the paths that it had to act on. */
void disarm_changes(struct disarming *disarming, const struct scan *now, struct strings *paths);
/* Adds lines for the user about all that was done so far. Call it once, or else disarm_finish(). */
void disarm_tell(struct disarming *disarming, struct text *notes);
/* Once the box has ended: searches everywhere, and adds lines for the user about all that was done, about
 * changed files that other programs run unasked, and about unsigned commits. */
void disarm_finish(struct disarming *disarming, struct text *notes);
