# Lets the ids that the box runs as, $owner, use the tools of the image's $user.
# A folder is enough to add and replace files in it, and is free in a layer,
# while a file whose owner changes is stored again. So of the files, only those
# that others can't read or run change hands. step.sh supplies account.
PATH=$system_path
IFS=: read -r name _ uid _ _ home _ <<END
$(account "$user" 2>/dev/null)
END
if [ -z "$uid" ] || [ "$uid" = "${owner%:*}" ]; then
	exit 0
fi

# A rootless build has no id as high as some directory services give out.
if chown "$owner" "$step/main.sh" 2>/dev/null; then
	change="chown -h $owner"
else
	change="chmod a+rwX"
fi

if ! command -v find >/dev/null; then
	case $home in /root | /home/?*) [ ! -d "$home" ] || ${change%% *} -R ${change#* } "$home" ;; esac
	exit
fi
# Some builds of busybox have no "-exec +".
if find / -maxdepth 0 -exec true {} + 2>/dev/null; then end=+; else end=';'; fi

# give TOP TEST... hands over what passes the tests, on TOP's file system.
give() {
	top=$1
	shift
	find "$top" -xdev \( "$@" \) \( -type d -o -type f \( ! -perm -004 -o -perm -100 ! -perm -001 \) \) \
		-exec $change {} "$end"
}

# Features leave root's files in a home too. A system account's home may be / or /bin.
case $home in /root | /home/?*) [ ! -d "$home" ] || give "$home/" -name '*' || exit ;; esac
[ "$uid" != 0 ] || exit 0

# Tools such as nvm and cargo are kept elsewhere, for a group that the user is in.
set -- -user "$uid"
[ ! -f /etc/group ] || while IFS=: read -r _ _ group members || [ -n "$group" ]; do
	case ,$members, in *,"$name",*) set -- "$@" -o -group "$group" -perm -020 ;; esac
done </etc/group
# The engine's own mounts refuse, and are not part of the image.
give / "$@" 2>/dev/null
exit 0
