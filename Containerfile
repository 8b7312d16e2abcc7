# The base image of a box. It has to build with Docker's classic builder and
# Podman 4.3, so it uses no heredocs or mounts, and only apt downloads anything.
ARG BASE_IMAGE=docker.io/library/ubuntu:26.04
ARG NODE_IMAGE=docker.io/library/node:26-trixie-slim
ARG UV_IMAGE=ghcr.io/astral-sh/uv:0.13
ARG BUN_IMAGE=docker.io/oven/bun:1.5-slim

FROM ${NODE_IMAGE} AS node
FROM ${UV_IMAGE} AS uv
FROM ${BUN_IMAGE} AS bun

FROM ${BASE_IMAGE}

ARG PACKAGES="bash-completion build-essential bzip2 ca-certificates curl file git iproute2 jq less libatomic1 locales nano netbase openssh-client patch pkg-config procps psmisc python-is-python3 python3 python3-dev python3-pip python3-venv ripgrep rsync sqlite3 tree tzdata unzip vim-tiny wget xz-utils zip zstd"
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ${PACKAGES} \
 && rm -rf /var/lib/apt/lists/* \
 && localedef --no-archive --inputfile=en_US --charmap=UTF-8 en_US.UTF-8

COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
COPY --from=node /usr/local/include/node /usr/local/include/node
COPY --from=uv /uv /uvx /usr/local/bin/
COPY --from=bun /usr/local/bin/bun /usr/local/bin/

# Installs go to the box's home, which outlasts the container. pip goes there
# when it can't write the system's folder, as even root can't without
# capabilities; PIP_USER would break virtual environments.
RUN ln -sf ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
 && ln -sf ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
 && ln -sf bun /usr/local/bin/bunx \
 && mkdir -p /usr/local/etc \
 && echo 'prefix=${HOME}/.local' >> /usr/local/etc/npmrc \
 && install -d -m 555 "$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"

ENV LANG=en_US.UTF-8 PIP_BREAK_SYSTEM_PACKAGES=1 PIP_ROOT_USER_ACTION=ignore

CMD ["bash"]
