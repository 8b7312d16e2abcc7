#!/bin/sh
# Installs the system packages named in the arguments, and leaves no lists behind.
set -e
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

has() { command -v "$1" >/dev/null 2>&1; }

for rpm in dnf microdnf yum ''; do
	! has "$rpm" || break
done

# A mirror list names hosts that no allowlist can foresee. Fedora, Rocky and Alma
# give their own server in a comment beside it. without_mirror_lists DIR copies
# dnf's repositories to DIR with that in the list's place, and fails if none has one.
without_mirror_lists() {
	! grep -qs '^reposdir' /etc/dnf/dnf.conf /etc/yum.conf || return
	list='^(metalink|mirrorlist) *=' changed=
	for file in /usr/share/dnf5/repos.d/*.repo /etc/distro.repos.d/*.repo /etc/yum/repos.d/*.repo /etc/yum.repos.d/*.repo; do
		[ -f "$file" ] || continue
		if grep -Eq "$list" "$file" && grep -q '^# *baseurl *=' "$file"; then
			changed=yes
			sed -E -e "/$list/d" -e 's/^# *(baseurl *=)/\1/' \
				-e 's,https?://download\.(example|fedoraproject\.org)/,https://dl.fedoraproject.org/,' "$file"
		elif [ "${file##*/}" != fedora-cisco-openh264.repo ]; then # optional, and on mirrors only
			cat "$file"
		fi >"$1/${file##*/}"
	done
	[ -n "$changed" ]
}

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
	certificates=${SSL_CERT_FILE:+--setopt=sslcacert=$SSL_CERT_FILE}
	repos=$(mktemp -d)
	trap 'rm -rf "$repos"' EXIT
	if without_mirror_lists "$repos"; then
		# That server drops a release at the end of its life, and the mirrors may still have it.
		if "$rpm" makecache -y ${certificates:+"$certificates"} --setopt=reposdir="$repos"; then
			set -- --setopt=reposdir="$repos" "$@"
		else
			echo "box: going on with the image's mirror lists, whose hosts may be refused" >&2
		fi
	fi
	"$rpm" install -y ${certificates:+"$certificates"} --setopt=install_weak_deps=0 "$@"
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
