#!/bin/sh
# The libraries get a virtual environment and a command of their own, data-python,
# so that python and pip remain the project's.
set -e
venv=/opt/box/data

# The system's Python comes first: one on PATH may be in a folder that only root can read.
find_python() {
	for python in /usr/local/bin/python3 /usr/bin/python3 /usr/bin/python3.1[0-9] /usr/bin/python3.9 python3; do
		if "$python" -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
			return
		fi
	done
	return 1
}

if ! find_python; then
	if command -v apt-get >/dev/null; then
		"$BOX_ADD_PACKAGES" ca-certificates python3 python3-venv
		find_python || "$BOX_ADD_PACKAGES" python3.9 python3.9-venv || true
	elif command -v pacman >/dev/null; then
		"$BOX_ADD_PACKAGES" python
	elif command -v apk >/dev/null; then
		"$BOX_ADD_PACKAGES" python3 libstdc++
	else
		"$BOX_ADD_PACKAGES" python3
		# On long-term releases python3 is too old, and a newer one has another name.
		find_python || "$BOX_ADD_PACKAGES" python3.12 || "$BOX_ADD_PACKAGES" python311 || true
	fi
	if ! find_python; then
		echo "box: the data bundle needs Python 3.9 or later, which this image's packages don't offer" >&2
		exit 1
	fi
fi

umask 022
"$python" -m venv $venv
# Only wheels, since the image may have no compiler. An image's own settings may
# ask for --user, which a virtual environment refuses.
PIP_USER=0 $venv/bin/python -m pip install --no-cache-dir --disable-pip-version-check --progress-bar off --only-binary :all: \
	datasets duckdb huggingface_hub matplotlib openpyxl pandas polars pyarrow

mkdir -p /usr/local/bin
# A link would not do: Python finds its environment by the path it was started with.
printf '#!/bin/sh\nexec %s/bin/python "$@"\n' $venv >/usr/local/bin/data-python
chmod 755 /usr/local/bin/data-python
command -v hf >/dev/null || ln -sf $venv/bin/hf /usr/local/bin/hf
