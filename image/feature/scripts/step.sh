#!/bin/sh
# Runs one layer's main.sh with the build's own settings, then removes them.
# $1 names the layer.
step=/.box-build
# A Feature's containerEnv may have replaced PATH.
system_path=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

# account USER prints the passwd line of a user's name or number.
account() (
	PATH=$system_path
	getent passwd -- "$1" 2>/dev/null && exit
	while IFS=: read -r name password uid rest || [ -n "$name" ]; do
		if [ "$name" = "$1" ] || [ "$uid" = "$1" ]; then
			printf '%s\n' "$name:$password:$uid:$rest"
			exit
		fi
	done </etc/passwd
)

# home_of USER prints nothing for a user that a later step adds.
home_of() {
	account "$1" 2>/dev/null | {
		IFS=: read -r _ _ _ _ _ home _ || true
		printf '%s' "$home"
	}
}

# trust BUNDLE prints the variables that point clients at the user's certificates.
trust() (
	PATH=$system_path
	# What the image trusts already stays trusted.
	for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem; do
		[ ! -f $bundle ] || cat $bundle >>"$1"
	done
	for name in SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT \
		NODE_EXTRA_CA_CERTS CARGO_HTTP_CAINFO CONDA_SSL_VERIFY MAMBA_SSL_VERIFY; do
		echo "$name=$1"
	done
	echo "Acquire::https::CaInfo \"$1\";" >$step/apt.conf
	echo "ca_certificate = $1" >$step/wgetrc
	echo "APT_CONFIG=\${APT_CONFIG:-$step/apt.conf}"
	echo "WGETRC=\${WGETRC:-$step/wgetrc}"
	[ ! -f $step/cacerts ] || echo "JAVA_TOOL_OPTIONS=\"-Djavax.net.ssl.trustStore=$step/cacerts \${JAVA_TOOL_OPTIONS-}\""
)

# sudo and su - drop variables, and GnuPG reads none, so these files are in the
# image while the step runs.
etc=${step%/*}/etc
profile=$etc/profile.d/box-build.sh sudoers=$etc/sudoers.d/box-build dirmngr=$etc/gnupg/dirmngr.conf

add_files() (
	PATH=$system_path
	umask 022
	[ ! -d "${profile%/*}" ] || echo "set -a; . $step/settings.sh; set +a" >"$profile"
	[ ! -d "${sudoers%/*}" ] ||
		sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/Defaults env_keep += "\1"/p' $step/settings.sh >"$sudoers"
	[ ! -f "$sudoers" ] || chmod 440 "$sudoers"
	[ -f $step/ca.pem ] && [ ! -e "$dirmngr" ] || exit
	[ -d "${dirmngr%/*}" ] || { mkdir "${dirmngr%/*}" && : >$step/made-gnupg; }
	echo "hkp-cacert $step/ca.pem" >"$dirmngr" && : >$step/made-dirmngr
)

remove_files() (
	PATH=$system_path
	rm -f "$profile" "$sudoers"
	# The step may have added settings of its own.
	[ ! -f $step/made-dirmngr ] || { sed -i "\|^hkp-cacert $step/|d" "$dirmngr" && [ -s "$dirmngr" ]; } || rm -f "$dirmngr"
	[ ! -f $step/made-gnupg ] || rmdir "${dirmngr%/*}"
	rm -rf $step
)

(
	PATH=$system_path
	umask 022
	{ [ ! -f $step/ca.pem ] || trust $step/ca.pem; cat $step/env.sh; } >$step/settings.sh
)
add_files 2>/dev/null
(
	set -a
	. $step/settings.sh
	set +a
	. $step/main.sh
)
status=$?
remove_files 2>/dev/null
[ $status = 0 ] || printf 'box: %s failed with exit status %s\n' "$1" $status >&2
exit $status
