/* Starts the helpers that handle an ephemeral run's trees, and chooses what each may open. Their answers are
 * text for tell_user(), and nothing is parsed from them. */
#pragma once

#include "launcher/ephemeral/confined/jobs.h"
#include "lib/process/confinement.h"

/* Has a helper do a job, with the run's lock and no paths but those of `confinement`, which it frees. No job
 * that reads the copy may write the record: that says where an apply may write. */
MUST_CHECK bool copier_run(ephemeral_job *act, struct job job, struct confinement *confinement,
                           struct text *answer, struct error *error);
/* job_list, job_diff or job_apply, for a locked run that is over. After the last, `notes` gets what the
 * watchdog has found in the workspace. */
MUST_CHECK bool copier_review(ephemeral_job *act, struct job job, struct text *answer, struct text *notes,
                              struct error *error);
