#!/bin/sh
# Installs this folder under /usr/local, and starts sweepd as a systemd service. Run it again to upgrade: a
# job that is running goes on. DESTDIR puts the files under another root, and starts nothing.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=${DESTDIR-}
prefix=$root/usr/local
refuse() { echo "$1" >&2 && exit 2; }
[ -n "$root" ] || [ "$(id -u)" = 0 ] || refuse "This needs root. Without root, run $here/bin/sweepctl, which starts a daemon of your own."
[ ! -e "$root/usr/bin/sweepd" ] || refuse "sweepd is installed as a package; upgrade that with the .deb, or remove it first."
[ -n "$root" ] || command -v systemctl >/dev/null || refuse "This host has no systemd. Run $here/bin/sweepctl, which starts a daemon of your own."
umask 022
was_installed=
[ ! -e "$prefix/bin/sweepd" ] || was_installed=yes

# Each file is renamed into place, so that a running program keeps its own.
(cd "$here" && find bin lib libexec share -type f) | while IFS= read -r file; do
  mkdir -p "$prefix/${file%/*}"
  cp "$here/$file" "$prefix/$file.new"
  case $file in lib/systemd/*) sed -i 's|/usr/bin/sweep|/usr/local/bin/sweep|' "$prefix/$file.new" ;; esac
  chmod a+rX "$prefix/$file.new"
  mv -f "$prefix/$file.new" "$prefix/$file"
done
mkdir -p "$root/etc/sweepd"
[ -e "$root/etc/sweepd/sweepd.yaml" ] || cp "$here/etc/sweepd/sweepd.yaml" "$root/etc/sweepd/"
[ -z "$root" ] || exit 0

systemd-sysusers "$prefix/lib/sysusers.d/sweepd.conf"
systemd-tmpfiles --create "$prefix/lib/tmpfiles.d/sweepd.conf"
systemctl daemon-reload
# An upgrade keeps the administrator's choice.
[ -n "$was_installed" ] || systemctl enable sweepd.service
if systemctl --quiet is-enabled sweepd.service; then systemctl restart sweepd.service; else systemctl try-restart sweepd.service; fi
echo "sweepd is installed. Users need the group sweepd: usermod -aG sweepd NAME"
