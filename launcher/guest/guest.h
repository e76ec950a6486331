/* The parts of dsh-airlock that run inside a box, each behind an option that --help does not show. */
#pragma once

/* For main(). Returns only if the words ask for none of them. */
void guest_run(int count, char **words);
