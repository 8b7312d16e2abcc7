# Installs the Feature in $step/feature, and for a bundle its skills to $skills.
# step.sh supplies home_of.
set -e
cd "$step/feature"

if [ -n "$skills" ] && [ -d skills ]; then (
	PATH=$system_path
	mkdir -p "$skills"
	for skill in skills/*/; do
		[ -d "$skill" ] || continue
		skill=${skill%/}
		# A later bundle's skill replaces an earlier one, and doesn't mix with it.
		rm -rf "${skills:?}/${skill#skills/}"
		cp -R "$skill" "$skills/"
	done
); fi
[ -f install.sh ] || exit 0
# Features rely on the reference CLI, which makes all their files executable.
(PATH=$system_path && chmod -R 0755 .)

# Looked up for each Feature, since an earlier one may have added the user.
_CONTAINER_USER_HOME=$(home_of "$_CONTAINER_USER")
_REMOTE_USER_HOME=$(home_of "$_REMOTE_USER")
export _CONTAINER_USER _CONTAINER_USER_HOME _REMOTE_USER _REMOTE_USER_HOME
export BOX_ADD_PACKAGES="$step/packages.sh"
set -a
. ./devcontainer-features.env
./install.sh
