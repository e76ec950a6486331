/* Seatbelt's profile is in force before the init process starts, and says all. */
#include "launcher/guest/backend.h"

const struct guest_backend guest_backend = {0};
