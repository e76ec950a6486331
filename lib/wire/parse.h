#pragma once

/* What a parser makes of the bytes that have come so far. */
enum parse_result { PARSE_MALFORMED, PARSE_TOO_LARGE, PARSE_INCOMPLETE, PARSE_DONE };
