#!/bin/sh
# Checks a bundle of dsh-airlock's with perl and openssl alone. Exits with 0 only if all of it holds.
#
#     sh check.sh [FOLDER] [FINGERPRINT]
#
# FOLDER is this script's own unless you name one. FINGERPRINT is that of the key that must have signed it.
set -u
folder=$(dirname "$0")
if [ -d "${1:-}" ]; then
    folder=$1 && shift
else
    echo 'This script came in the bundle that it checks. README.txt says how to do without trusting it.'
fi
CDPATH='' cd -- "$folder" || exit 2

exec perl - "$*" <<'END'
use strict;
use Digest::SHA qw(sha256_hex);
use File::Temp qw(tempdir);

my $scratch = tempdir(CLEANUP => 1);
my $has_failed;

sub show { print $_[0] =~ s/[^ -~]/?/gr, "\n" }
sub problem { show "@_"; $has_failed = 1 }
sub finish {
    show $has_failed ? 'FAILED: do not rely on this bundle. The lines above say why.' : $_[0];
    exit($has_failed ? 1 : 0);
}
sub content { local $/; open(my $in, '<:raw', $_[0]) or return; <$in> }
sub put { open(my $out, '>:raw', "$scratch/$_[0]") or die "$!\n"; print $out $_[1] }
sub is_signed {
    length $_[1] == 2 + ord substr $_[1], 1 or return; # openssl passes over what follows a signature
    put('message', $_[0]);
    put('signature', $_[1]);
    local $ENV{SCRATCH} = $scratch;
    !system 'openssl dgst -sha256 -verify public-key.pem -signature "$SCRATCH/signature" "$SCRATCH/message" >/dev/null 2>&1';
}
# Without what file managers leave.
sub names_in {
    opendir(my $folder, $_[0]) or return;
    sort grep { !/^\.|^((eh)?thumbs\.db|desktop\.ini|__macosx|icon\r)\z|Zone\.Identifier\z/i } readdir $folder;
}

# Follows a log's chain of hashes to its seal. Returns where the log belongs, or dies.
sub read_log {
    open(my $in, '<:raw', $_[0]) or die "it cannot be read\n";
    my (%log, $last);
    while (my $line = <$in>) {
        chomp $line or die "it is cut off\n";
        my ($prev) = $line =~ /,"prev":"([0-9a-f]{64})"/;
        if (!defined $last) {
            $line =~ /"event":"start"/ or die "its start is missing\n";
            %log = (prev => $prev, map { $_ => ($line =~ /,"$_":"?([^",]*)/)[0] // '' } qw(project run part));
        }
        !defined $last || $prev eq $log{hash} or die "its chain of hashes breaks at record $.\n";
        ($log{hash}, $last) = (sha256_hex($line), $line);
    }
    my ($signed, $signature) = $last =~ /^(.*"event":"stop".*),"signature":"([0-9a-f]+)"\}\z/
        or die "it is not sealed\n";
    is_signed($signed, pack 'H*', $signature) or die "it is not sealed by this key\n";
    ($log{next}) = $signed =~ /,"next":"([^"]+)"/;
    return { %log, name => $_[0] };
}

`openssl version` or finish(problem 'openssl is missing; install it, or open check.html');
my $key = `openssl pkey -pubin -in public-key.pem -outform DER 2>/dev/null`
    or finish(problem 'public-key.pem: it is missing, or holds no key');
my ($fingerprint, $expected) = (sha256_hex($key), lc($ARGV[0]) =~ s/[\s:]//gr);
$expected =~ /\A([0-9a-f]{64})?\z/ or finish(problem "$ARGV[0]: it is neither a folder nor a whole fingerprint");
show "Key: $fingerprint";
if ($expected eq '') { show 'Compare that with the fingerprint that the sender gave you by another route.' }
elsif ($expected ne $fingerprint) { problem 'public-key.pem: it is not the key whose fingerprint you gave' }

my ($list, $signature) = map { scalar content($_) } qw(manifest.txt manifest.sig);
defined $list && defined $signature or finish(problem 'manifest.txt: it or its signature is missing');
is_signed($list, $signature) or finish(problem 'manifest.txt: it was changed, or is not signed by this key');
$list =~ /\A# dsh-airlock bundle 1\n/ or finish(problem 'manifest.txt: its format is unknown');
my %hashes = reverse $list =~ /^([0-9a-f]{64})  (.+)$/mg;
my ($project) = ($list =~ /^# project: (.+)$/m, '');
my ($first, $last) = $list =~ /^# runs: (\d+) to (\d+)$/m;
my @missing = $list =~ /^# missing: (.+)$/mg;

my %logs;
for my $name (map { $_ eq 'logs' ? map("logs/$_", names_in('logs')) : $_ } names_in('.')) {
    next if $name =~ /^manifest\.(txt|sig)\z/;
    my $listed = delete $hashes{$name};
    if (!$listed) { problem "$name: it was added" }
    elsif (!-f $name || sha256_hex(content($name)) ne $listed) { problem "$name: it was changed" }
    elsif ($name =~ m{^logs/}) { $logs{$name} = eval { read_log($name) } or problem "$name:", $@ =~ s/\n//r }
}
problem "$_: it is missing" for sort keys %hashes;
finish() if $has_failed;

sub gap { my $gap = shift; grep { $_ eq $gap } @missing or problem "$gap: missing, and the list does not say so" }
sub runs { $_[0] == $_[1] ? "run $_[0]" : "runs $_[0] to $_[1]" }
my $before = { run => $first - 1 };
for my $log (sort { $a->{run} <=> $b->{run} || $a->{part} <=> $b->{part} || $a->{name} cmp $b->{name} } values %logs) {
    my ($name, $run, $part, $next) = @$log{qw(name run part next)};
    my $part_before = $before->{run} == $run ? $before->{part} : 0;
    problem "$name: it is of another project or period" if $log->{project} ne $project || $run < $first || $run > $last;
    problem "$name: it repeats run $run" if $part == $part_before;
    problem "$name: its next part is missing" if $next && ($logs{"logs/$next"} // {})->{prev} ne $log->{hash};
    gap(runs($before->{run} + 1, $run - 1)) if $run > $before->{run} + 1;
    gap('part ' . ($part - 1) . " of run $run") if $part > $part_before + 1;
    $before = $log;
}
gap(runs($before->{run} + 1, $last)) if $last > $before->{run};

finish('OK: nothing has changed since this key signed the bundle. It covers ' . runs($first, $last)
    . ($project eq '' ? '' : " of the project $project")
    . (@missing ? ', but the sender left out ' . join(', ', @missing) : '') . '.');
END
