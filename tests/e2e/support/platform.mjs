// Which back end is under test. Ask process.platform only about the kernel that the tests themselves run on.
import { existsSync } from 'node:fs';

/** On a Mac, and under the stand-in of tests/seatbelt/. */
export const ON_SEATBELT = existsSync('/usr/bin/sandbox-exec');

/** What strerror() says of a refusal. */
export const REFUSAL = ON_SEATBELT ? /Operation not permitted/ : /Permission denied/;
