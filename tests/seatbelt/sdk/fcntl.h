#pragma once
#include_next <fcntl.h>

#define F_GETPATH 50
/* Linux cannot open a link itself for reading, so that fails. */
#define O_SYMLINK O_NOFOLLOW
