#!/usr/bin/env bash
# Under with-tools.sh: installs the programs that read user data, the first time, and runs a command.
set -euo pipefail
tools="$KEELSON_TOOLS"

# conda-forge has no cloud-init. Debian's package is only unpacked, which needs no root and starts nothing.
unpack_cloud_init() (
  prefix="$tools/cloud-init"
  [ -d "$prefix/usr/lib/python3/dist-packages/cloudinit" ] && exit
  echo "Unpacking cloud-init into $prefix" >&2
  mkdir -p "$prefix/apt/lists/partial"
  cd "$prefix/apt"
  own=(-q -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
  apt-get "${own[@]}" update >&2
  # Later releases keep the code in a package of its own.
  apt-get "${own[@]}" download "$(apt-cache "${own[@]}" pkgnames cloud-init-base | grep . || echo cloud-init)" >&2
  dpkg-deb --extract cloud-init*.deb "$prefix"
  rm -rf "$prefix/apt"
)

# Only the user data checks need these, and they need Debian or Ubuntu.
if command -v apt-get >/dev/null; then
  if [ ! -f "$tools/boot/.packages" ]; then
    micromamba create --yes --quiet --prefix "$tools/boot" --override-channels --channel conda-forge kubernetes-node powershell >&2
    echo kubernetes-node powershell >"$tools/boot/.packages"
  fi
  unpack_cloud_init
fi
exec "$@"
