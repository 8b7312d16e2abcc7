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

trust() {
	# What the image trusts already stays trusted.
	for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem; do
		[ ! -f $bundle ] || PATH=$system_path cat $bundle >>"$1"
	done
	for name in SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT \
		NODE_EXTRA_CA_CERTS CARGO_HTTP_CAINFO CONDA_SSL_VERIFY MAMBA_SSL_VERIFY; do
		export "$name=$1"
	done
	echo "Acquire::https::CaInfo \"$1\";" >$step/apt.conf
	echo "ca_certificate = $1" >$step/wgetrc
	export APT_CONFIG="${APT_CONFIG:-$step/apt.conf}" WGETRC="${WGETRC:-$step/wgetrc}"
}

(
	[ ! -f $step/ca.pem ] || trust $step/ca.pem
	set -a
	. $step/env.sh
	set +a
	. $step/main.sh
)
status=$?
PATH=$system_path rm -rf $step
[ $status = 0 ] || printf 'box: %s failed with exit status %s\n' "$1" $status >&2
exit $status
