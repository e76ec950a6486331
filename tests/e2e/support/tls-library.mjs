// Which mbedTLS the programs under test were built with, by CMake's word and not their own.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const cache = readFileSync(join(process.env.AIRLOCK_BIN, '../CMakeCache.txt'), 'utf8');
const [, headers] = /^INCLUDE_mbedtls_ssl_h:PATH=(.*)/m.exec(cache);
export const HAS_TLS_1_3 = readFileSync(join(headers, 'mbedtls/ssl.h'), 'utf8').includes('MBEDTLS_SSL_VERSION_TLS1_3');
