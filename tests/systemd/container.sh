#!/usr/bin/env bash
# container.sh [EARLIER.deb]: installs the .deb, or that earlier one, under real systemd in a Debian 12 container. It runs
# a sweep as an ordinary user across a restart of the service, an upgrade and a reboot. Then it installs the tarball.
# Needs root. The container's root is kept in build/.
earlier=$(realpath -q -- "${1-}") || true
# shellcheck source=scripts/common.bash
source "$(dirname "$0")/../../scripts/common.bash"

((EUID == 0)) || { echo "This needs root." >&2 && exit 2; }
install_packages systemd-container debootstrap procps
scripts/package >/dev/null
: "${earlier:=$(echo build/package/*.deb)}"

# debootstrap takes no versions, and no virtual package such as libspdlog1.10-fmt9.
needed=$(dpkg-deb --field "$earlier" Depends | sed 's/ ([^)]*)//g; s/ //g; s/-fmt[0-9]*//')
base=$PWD/build/container
if [[ $(cat "$base/.complete" 2>/dev/null) != "$needed" ]]; then
  rm -rf "$base"
  # shellcheck disable=SC2016  # apt's own placeholder.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' | grep -v security | sed -n 1p)
  unshare --mount debootstrap --variant=minbase --include="systemd,systemd-sysv,dbus,$needed" \
    bookworm "$base" "$mirror" >build/debootstrap.log
  systemctl -q --root="$base" mask apt-daily.timer apt-daily-upgrade.timer fstrim.timer e2scrub_all.timer
  echo "$needed" >"$base/.complete"
fi
root=$(mktemp -d)/root
cp -a "$base" "$root"
cp "$earlier" "$root/earlier.deb"
cp build/package/*.deb "$root/sweepd.deb"
tar -C "$root/opt" -xzf build/package/*.tar.gz
cgroup=$(awk '$3 == "cgroup2" {print $2; exit}' /proc/mounts)$(sed -n 's/^0:://p' /proc/self/cgroup)/sweepd-container-$$
nspawn=""

inside() { nsenter -t "$init" -a env -i PATH=/usr/sbin:/usr/bin "$@"; }
as_user() { inside runuser -u ada -- sh -c "cd && $1"; }
await() {
  for _ in $(seq 600); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.1
  done
  echo "FAILED: gave up waiting for: $*" >&2 && exit 1
}
expect() { [[ $2 == "$3" ]] || { echo "FAILED: $1: expected '$3', got '$2'" >&2 && exit 1; }; echo "ok: $1"; }
is_booted() {
  nspawn=$(pgrep -P "$outer") && init=$(pgrep -P "$nspawn" -x systemd) && [[ $(inside systemctl is-system-running) == running ]]
}
boot() {
  mkdir "$cgroup"
  # shellcheck disable=SC2016  # Expanded by the inner shell.
  (echo $BASHPID >"$cgroup/cgroup.procs" && exec unshare --mount --cgroup --net --pid --fork --mount-proc sh -ec '
    mount -n -t tmpfs tmpfs /run; mount -n -t tmpfs tmpfs /sys/fs/cgroup; mount -n -t cgroup2 none /sys/fs/cgroup
    exec systemd-nspawn -D "$0" --boot --register=no --keep-unit --private-network --link-journal=no \
      --resolv-conf=off --console=passive' "$root") </dev/null >build/nspawn.log 2>&1 &
  outer=$!
  await is_booted
}
shut_down() {
  [[ -z $nspawn ]] || { kill "$nspawn" && { wait "$outer" || true; }; }
  nspawn=""
  [[ ! -d $cgroup ]] || find "$cgroup" -depth -type d -exec rmdir {} +
}
trap 'shut_down; rm -rf "${root%/root}"' EXIT

boot
inside dpkg -i /earlier.deb >/dev/null
inside useradd --create-home --groups sweepd ada
sweep=$root/home/ada/s
as_user 'mkdir -p s/configs && cd s/configs && touch a.txt b.txt c.txt'
cat >"$sweep/sweep.yaml" <<'YAML'
hooks: {setup: echo up >> trace, teardown: echo down >> trace}
jobs:
  - name: bench
    run: |
      grep -q 'sweepd.service/sweepd-' /proc/self/cgroup
      python -c 'import sys; assert sys.prefix != sys.base_prefix'
      echo "$SWEEP_CONFIG:$(id -un)" >> trace
      until [ -e "go-$SWEEP_CONFIG" ]; do sleep 0.1; done
YAML
as_user 'sweepctl submit s'

await grep -q a:ada "$sweep/trace"
inside systemctl restart sweepd
inside systemctl reload sweepd
inside dpkg -i /sweepd.deb >/dev/null
touch "$sweep/go-a"
await grep -q b:ada "$sweep/trace"
shut_down
touch "$sweep/go-b" "$sweep/go-c"
boot
as_user 'sweepctl wait 1'
expect "only the task that the reboot cut short ran twice" "$(xargs <"$sweep/trace")" "up a:ada b:ada up b:ada c:ada down"

inside systemctl stop sweepd.service 2>/dev/null
expect "the socket starts the daemon" "$(as_user 'sweepctl status')" "Nothing is queued or running."
expect "a user outside the group is refused" "$(inside runuser -u nobody -- sweepctl status 2>/dev/null || echo $?)" 4

inside sh -c 'echo "sweep_root: /srv" >> /etc/sweepd/sweepd.yaml; systemctl reload sweepd; sweepctl init /srv/night >/dev/null; chown -R sweepd /srv/night'
inside systemctl start sweepd-nightly@night.service
inside sweepctl wait 2 >/dev/null 2>&1
expect "the nightly unit's sweep ran as its user" "$(inside stat -c %U /srv/night/results/run2)" sweepd
as_user 'cp -r /usr/share/doc/sweepd/examples/slow-package . && cd slow-package && python3 make-wheels.py && sweepctl run .' >/dev/null 2>&1
expect "a packaged example finds its package" "$(as_user 'sweepctl bisect --packages last before after' 2>/dev/null | grep '^###')" "### stage6 1 to 2"
expect "the dashboard starts" "$(as_user 'timeout 2 sweepctl dashboard' || true)" "The dashboard is at http://127.0.0.1:8765/"
expect "the journal has no error" "$(inside journalctl -q -u sweepd -p err)" ""
inside dpkg --purge sweepd >/dev/null
expect "a purge keeps the measurements" "$(inside ls /var/lib/sweepd/sweepd.db)" /var/lib/sweepd/sweepd.db

inside sh -c '/opt/sweepd-*/install-service.sh' >/dev/null 2>&1
expect "the tarball's service runs a sweep" "$(as_user '/usr/local/bin/sweepctl run s >/dev/null 2>&1; echo $?')" 0
expect "and has the package's runs" "$(as_user '/usr/local/bin/sweepctl status 1' | grep -c '^Run 1 .*succeeded')" 1
