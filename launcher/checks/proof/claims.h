/* What must be true of each kind of turn. */
#pragma once

#include "launcher/checks/proof/evidence.h"
#include "launcher/checks/proof/turn.h"

/* Adds a check to the proof for each claim about the turn. */
void claims_check(struct proof *proof, const struct turn *turn, const struct evidence *evidence);
