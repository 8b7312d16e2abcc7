#!/bin/sh
set -e
command -v npm >/dev/null || "$BOX_ADD_PACKAGES" nodejs npm
if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2006 ? 1 : 0)'; then
	echo "box: pi needs Node 20.6 or later, and this image has $(node --version); choose another with --image" >&2
	exit 1
fi

umask 022
npm install --global --prefix /opt/box/pi --cache "$PWD/cache" --no-fund --no-audit @mariozechner/pi-coding-agent
mkdir -p /usr/local/bin
ln -sf /opt/box/pi/bin/pi /usr/local/bin/pi
