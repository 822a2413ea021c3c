#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# survey.sh [NAME...]: in the VM, leaves a profile of each program in this folder.
# shellcheck disable=SC2016 # the programs' own languages use "$"
set -eu

results=$PWD
chosen=" $* "
workloads=$URS_SOURCE/tools/testing/pylib/workloads
export HOME=/tmp PATH="$URS_BUILD:/usr/bin:/bin"
cd /tmp

is_chosen() {
	[ "$chosen" = "  " ] || [ "${chosen#* "$1" }" != "$chosen" ]
}

# survey NAME SECONDS COMMAND...: repeats the command until the time is up.
survey() {
	name=$1 seconds=$2
	shift 2
	is_chosen "$name" || return 0
	uregsample record --source device --no-inline -F 199 \
		-o "$results/$name.urs" -- timeout -s KILL "$seconds" \
		sh -c 'while "$@"; do :; done; echo "failed: $*" >&3' sh "$@" \
		3>"$name.failed" >/dev/null 2>"$name.log" || true
	[ ! -s "$name.failed" ] || { cat "$name.failed" "$name.log" >&2; exit 1; }
}

cat /usr/include/linux/[a-m]*.h >text
echo 'function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2); }
for (let i = 0; i < 1e9; i++) JSON.parse(JSON.stringify([f(20), "a" + i]));' >loop.js
echo '<script src=loop.js></script>' >loop.html

for compressor in gzip bzip2 xz zstd lz4 brotli; do
	survey "$compressor" 4 "$compressor" -9 -c text
done
survey openssl 8 openssl speed -seconds 1 sha512 sha256 aes-128-cbc rsa2048 ecdsap256
survey gpg 4 gpg --batch --passphrase secret --symmetric -o - text
survey ffmpeg 15 ffmpeg -nostdin -f lavfi -i testsrc2=size=320x240 -c:v libx264 -f null -

survey sqlite3 5 sqlite3 :memory: '.parameter set @rows 40000' ".read '$workloads/join.sql'"
survey redis 6 sh -c 'redis-server --port 0 --unixsocket redis.socket --save "" &
	until [ -S redis.socket ]; do sleep 1; done
	redis-benchmark -s redis.socket -P 16 -n 10000000 -t zadd'
survey postgresql 15 setpriv --reuid nobody --regid nogroup --clear-groups sh -c \
	'"$(ls /usr/lib/postgresql/*/bin/initdb | tail -n 1)" --no-sync "$(mktemp -d)"'

survey g++ 10 g++ -O1 -S -o /dev/null -DSMALL "$workloads/templates.cpp"
survey clang 15 clang++ -std=c++17 -O1 -S -o /dev/null -DSMALL "$workloads/templates.cpp"
survey go-compiler 20 sh -c 'cd "$(go env GOROOT)/src/container/list" &&
	for i in 1 2 3 4 5; do "$(go env GOTOOLDIR)/compile" -p list -o /tmp/list.o list.go; done'
survey gofmt 6 sh -c 'gofmt -l "$(go env GOROOT)/src/go/types/"*.go'
survey ripgrep 4 rg --count '\w+_\w+.*[0-9]{2}' /usr/include/linux
survey fd 4 fdfind --regex 'a.*b.*c' /usr/include/linux
survey git 4 git -C /usr/include/linux grep --no-index --count -E '[a-z]+_[a-z]+.*[0-9]{2}'
survey sort 4 sort text

survey python3 5 python3 "$workloads/syntax_trees.py" 3
survey perl 4 perl -ne '$seen{$_}++ for /\w+/g' text
survey ruby 6 ruby -e 'loop { File.read("text").scrub.scan(/\w+/).tally }'
survey php 5 php -r 'for (;;) array_count_values(str_word_count(file_get_contents("text"), 1));'
survey luajit 4 luajit -e 'for i = 1, 1e9 do local t = {} for j = 1, 99 do t[j] = j .. "" end end'
survey gawk 4 gawk '{ for (i = 1; i <= NF; i++) seen[$i]++ }' text
survey bash 4 bash -c 'for ((i = 0; ; i++)); do word=${i//1/one}; done'
survey jq 4 jq -R 'split(" ") | map(length) | add' text
survey node 12 node loop.js
survey java 15 java --list-modules
survey chromium 60 chromium --headless --no-sandbox --disable-gpu \
	--disable-background-networking --dump-dom file:///tmp/loop.html
