#!/bin/sh
# Checks the chain and the seal of each log in this bundle, without dsh-airlock. Exits 0 only if all hold.
set -u
cd "$(dirname "$0")" || exit 2
scratch=$(mktemp -d) || exit 2
trap 'rm -r "$scratch"' EXIT

# Follows the chain, and splits the last record into what was signed and its signature.
follow_chain() {
    perl -MDigest::SHA=sha256_hex -e '
        while (<STDIN>) {
            chomp or die "it is cut off\n";
            /"prev":"([0-9a-f]{64})"/ && ($. == 1 || $1 eq $hash) or die "the chain breaks at record $.\n";
            $. > 1 || /"event":"start"/ or die "its start is missing\n";
            ($hash, $last) = (sha256_hex($_), $_);
        }
        $last =~ /"next":"([^"]+)"/ && !-f "logs/$1" and die "its next part is missing\n";
        $last =~ /^(.*"event":"stop".*),"signature":"([0-9a-f]+)"}$/ or die "it is not sealed\n";
        open(M, ">", "$ARGV[0]/message") && print(M $1) or die "$!\n";
        open(S, ">", "$ARGV[0]/signature") && print(S pack("H*", $2)) or die "$!\n";
    ' "$scratch"
}

status=0
for log in logs/*; do
    printf '%s: ' "$log"
    follow_chain <"$log" 2>&1 &&
        openssl dgst -sha256 -verify public-key.pem -signature "$scratch/signature" "$scratch/message" ||
        status=1
done
exit "$status"
