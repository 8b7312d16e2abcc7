#!/bin/sh
set -e
command -v bash >/dev/null || "$BOX_ADD_PACKAGES" bash
command -v npm >/dev/null || "$BOX_ADD_PACKAGES" nodejs npm
# The build for musl does not bring these.
! command -v apk >/dev/null || "$BOX_ADD_PACKAGES" libgcc libstdc++ ripgrep

umask 022
npm install --global --prefix /opt/box/claude --cache "$PWD/cache" --no-fund --no-audit @anthropic-ai/claude-code
mkdir -p /usr/local/bin
ln -sf /opt/box/claude/bin/claude /usr/local/bin/claude
