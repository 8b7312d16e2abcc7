#!/bin/sh
set -e
command -v npm >/dev/null || "$BOX_ADD_PACKAGES" nodejs npm
if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2219 ? 1 : 0)'; then
	echo "box: pi needs Node 22.19 or later, and this image has $(node --version); choose another with --image" >&2
	exit 1
fi

umask 022
npm install --global --prefix /opt/box/pi --cache "$PWD/cache" --no-fund --no-audit --ignore-scripts @earendil-works/pi-coding-agent
mkdir -p /usr/local/bin
ln -sf /opt/box/pi/bin/pi /usr/local/bin/pi
# npm reports success even if it left out the program. What this writes goes with the step's folder.
HOME=$PWD /usr/local/bin/pi --version
