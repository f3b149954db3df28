# shellcheck shell=bash disable=SC2016
# Runs in an image, and prints what it has: a kind, a name and a version on each line, between tabs.

if python=$(type -P python3 || type -P python); then
  "$python" -c '
import platform, sys
print("interpreter\t%s\t%s" % (sys.executable, platform.python_version()))
from importlib import metadata
for found in metadata.distributions():
    if found.metadata["Name"]:
        print("python\t%s\t%s" % (found.metadata["Name"], found.version))' || true
fi
dpkg-query --show --showformat 'deb\t${Package}\t${Version}\n' 2>/dev/null ||
  rpm --query --all --queryformat 'rpm\t%{NAME}\t%{VERSION}-%{RELEASE}\n' 2>/dev/null || true
