#!/bin/sh
# offline.sh <command…>
# Runs a command in a network that has only loopback, with none of this shell's variables but PATH.
set -eu
PATH=$PATH:/usr/sbin:/sbin

# Anyone but root needs a user namespace to make a network in.
namespaces=--net
[ "$(id -u)" = 0 ] || namespaces='--net --map-root-user'

if ! problem=$(unshare $namespaces ip link set lo up 2>&1); then
  echo "The agents were not run, because no network with only loopback could be made for them: $problem" >&2
  echo 'That takes Linux, `unshare` (util-linux), `ip` (iproute2), and the right to make a network namespace.' >&2
  exit 2
fi
exec env -i PATH="$PATH" NO_COLOR=1 unshare $namespaces sh -c 'ip link set lo up && exec "$@"' offline "$@"
