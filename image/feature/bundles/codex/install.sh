#!/bin/sh
set -e
command -v npm >/dev/null || "$BOX_ADD_PACKAGES" nodejs npm

umask 022
npm install --global --prefix /opt/box/codex --cache "$PWD/cache" --no-fund --no-audit @openai/codex
mkdir -p /usr/local/bin
ln -sf /opt/box/codex/bin/codex /usr/local/bin/codex
