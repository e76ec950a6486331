/* Tells what a compiler or an installer made from a script of the user's own, which may hold a secret. */
#pragma once

enum program_kind {
    PROGRAM_OWN_SCRIPT,
    PROGRAM_COMPILED,
    PROGRAM_PYTHON,  /* what pip, pipx or uv wrote; it needs an interpreter */
    PROGRAM_PACKAGE, /* part of a global npm package; it needs the folder that holds those */
};

/* `real` has no link in it, and is no box's to write. Sets `*needed`, allocated, where the kind has a need.
 */
enum program_kind program_kind_of(const char *real, char **needed);
