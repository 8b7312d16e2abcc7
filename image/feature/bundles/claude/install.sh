#!/bin/sh
set -e
command -v bash >/dev/null || "$BOX_ADD_PACKAGES" bash
command -v npm >/dev/null || "$BOX_ADD_PACKAGES" nodejs npm
# The build for musl does not bring these.
! command -v apk >/dev/null || "$BOX_ADD_PACKAGES" libgcc libstdc++ ripgrep

umask 022
npm install --global --prefix /opt/box/claude --cache "$PWD/cache" --no-fund --no-audit --ignore-scripts @anthropic-ai/claude-code
# This script puts the binary in place. npm 12 doesn't run it as part of an install.
npm run --prefix /opt/box/claude/lib/node_modules/@anthropic-ai/claude-code --cache "$PWD/cache" --if-present postinstall
mkdir -p /usr/local/bin
ln -sf /opt/box/claude/bin/claude /usr/local/bin/claude
# npm reports success even if it left out the program. What this writes goes with the step's folder.
HOME=$PWD /usr/local/bin/claude --version
