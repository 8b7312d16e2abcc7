#!/bin/sh
set -e
command -v npm >/dev/null || "$BOX_ADD_PACKAGES" nodejs npm

umask 022
npm install --global --prefix /opt/box/codex --cache "$PWD/cache" --no-fund --no-audit --ignore-scripts @openai/codex
mkdir -p /usr/local/bin
ln -sf /opt/box/codex/bin/codex /usr/local/bin/codex
# npm reports success even if it left out the program. What this writes goes with the step's folder.
HOME=$PWD /usr/local/bin/codex --version
