#!/bin/sh
# Installs the system packages named in the arguments, and leaves no lists behind.
set -e
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

has() { command -v "$1" >/dev/null 2>&1; }

for rpm in dnf microdnf yum ''; do
	! has "$rpm" || break
done

if has apt-get; then
	# Images often list a vendor's source that is refused or has expired, and isn't needed.
	apt-get update || echo "box: going on without the package sources that failed" >&2
	# Without Pattern-Only, a misspelt name with a dot in it is a regular expression.
	DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends -o APT::Cmd::Pattern-Only=true "$@"
	apt-get clean
	rm -rf /var/lib/apt/lists/*
elif has apk; then
	apk add --no-cache "$@"
elif [ -n "$rpm" ]; then
	# These write a version as name-version.
	for name; do
		shift
		case $name in *=*) name=${name%%=*}-${name#*=} ;; esac
		set -- "$@" "$name"
	done
	[ -z "$SSL_CERT_FILE" ] || set -- "--setopt=sslcacert=$SSL_CERT_FILE" "$@"
	"$rpm" install -y --setopt=install_weak_deps=0 "$@"
	"$rpm" clean all
elif has zypper; then
	zypper --non-interactive install --no-recommends "$@"
	zypper clean --all
elif has pacman; then
	# Arch supports no partial upgrade.
	pacman -Syu --noconfirm --needed "$@"
	rm -rf /var/cache/pacman/pkg/* /var/lib/pacman/sync/*
else
	echo "box: can't install $*: the image has none of apt-get, apk, dnf, microdnf, yum, zypper and pacman" >&2
	exit 1
fi
