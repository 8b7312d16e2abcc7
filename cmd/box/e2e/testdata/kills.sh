# The rounds of the script command "kills": sh kills.sh FUNCTION [ARG...]
# Each during_ function ends in exec, so that the signal reaches box itself.
set -eu
tree=$NAME-w$ROUND

fail() { echo "$*" >&2 && exit 1; }

# project makes a repository, with work of the user's that is in no commit.
project() {
	test ! -e .git || return 0
	git init -q
	mkdir src
	for i in $(seq 100); do echo "$i" >"src/$i"; done
	echo committed | tee edited >staged
	git add . && git commit -qm first
	echo mine | tee -a edited staged >untracked
	git add staged
	echo more >>staged
}

# intact is what must hold once any command of box's has followed a kill.
intact() {
	test -z "$(find .git -name '*.lock')" || fail "a lock is stale: $(find .git -name '*.lock')"
	test "$(git show :staged :edited | xargs)" = 'committed mine committed' || fail "the user's index changed"
	test "$(cat edited staged untracked | xargs)" = 'committed mine committed mine more mine' || fail "the user's edits changed"
	git fsck --no-dangling || fail 'the repository is damaged'
	box ls >/dev/null
}

has_commit() { git log --format=%s "$1" -- | grep -qx "$2" || fail "$1 lacks the commit $2"; }

has_file() { test "$(cat "$1")" = "$2" || fail "$1 lacks the text $2"; }

# Each mark in the home says that the step before it was done.
work='echo $0 >loose-$0 && touch $HOME/wrote-$0 && git commit -qm work-$0 --only --allow-empty && touch $HOME/committed-$0'

marked() { test -e "$STATE/$1/home/$2-$ROUND"; }

# A command in a new box.
before_run() { project && box rm --all --yes; }
during_run() { exec box run -- sh -c "$work" "$ROUND"; }
after_run() {
	box run -- git commit -qm "next-$ROUND" --only --allow-empty
	has_commit main "next-$ROUND"
	if marked "$BOX" wrote; then has_file "loose-$ROUND" "$ROUND"; fi
	if marked "$BOX" committed; then has_commit main "work-$ROUND"; fi
	intact
	rm -f "loose-$ROUND"
}

# A command in a box that still runs. Its marks and subjects are its own.
before_rerun() { project && box run -- true; }
during_rerun() { ROUND=again$ROUND && during_run; }
after_rerun() { ROUND=again$ROUND && after_run; }

# The box is then used again or removed at once, in turns.
before_worktree() { project; }
during_worktree() { exec box run --worktree --from main --name "$tree" -- sh -c "${work#*&& }" "$ROUND"; }
after_worktree() {
	box ls >/dev/null
	if [ $((ROUND % 2)) = 0 ]; then
		box run --worktree --name "$tree" -- sh -c 'test -f src/100 && test -z "$(git status -s)" && git commit -qm next --allow-empty'
		has_commit "box/$tree" next
	fi
	committed=$(! marked "$tree" committed || echo yes)
	test ! -e "$STATE/$tree" || box rm "$tree"
	if [ "$committed" ]; then has_commit "box/$tree" "work-$ROUND"; fi
	git update-ref -d "refs/heads/box/$tree"
	intact
}

# Of two boxes, one has a commit. The other has uncommitted work, and must stay.
before_rm() {
	project
	test -e "$STATE/$NAME-stays" || box run --worktree --name "$NAME-stays" -- sh -c 'echo kept >loose'
	box run --worktree --name "$tree" -- git commit -qm work --allow-empty
}
during_rm() { exec box rm "$tree" "$NAME-stays"; }
after_rm() {
	box ls >/dev/null
	test ! -e "$STATE/$tree" || box rm "$tree"
	has_commit "box/$tree" work
	has_file "$STATE/$NAME-stays/repo/files/loose" kept
	git branch -qD "box/$tree"
	intact
}

# Both sides have committed, and the box has uncommitted work too.
before_merge() {
	project
	box run --worktree --name "$tree" -- sh -ec 'for file in src/*; do echo $0 >$file; done
		rm -f added-* && echo $0 >added-$0 && git add . && git commit -qm work-$0 && echo $0 >loose-$0' "$ROUND"
	git commit -qm "mine-$ROUND" --only --allow-empty
}
during_merge() { exec box merge "$tree" --yes; }
after_merge() {
	box merge "$tree" --yes
	has_commit main "work-$ROUND" && has_commit main "mine-$ROUND"
	for file in src/1 src/99 added-* "loose-$ROUND"; do has_file "$file" "$ROUND"; done
	test "$(git status -s | xargs)" = 'M edited MM staged ?? untracked' || fail "the merge is half done: $(git status -s)"
	box rm "$tree"
	intact
}

fingerprint() {
	find . -name .git -prune -o -printf '%p %y %m\n' -type f -exec cksum {} + | sort
}

files_are() { fingerprint | diff "$WORK/$1" - >&2 || fail "the files are not as they were $1 the run"; }

# The run changes files, and turns a folder into a file and a file into a folder.
before_undo() {
	project
	mkdir -p folder/deep && echo text | tee folder/deep/file >file
	fingerprint >"$WORK/before"
	box run -- sh -ec 'for file in src/* edited; do echo box $0 >$file; done
		rm -r folder file untracked && echo box >folder && mkdir file && echo box >file/new' "$ROUND"
	fingerprint >"$WORK/after"
}
during_undo() { exec box undo "$BOX" --yes; }
after_undo() {
	fingerprint >"$WORK/killed"
	box undo "$BOX" --yes >/dev/null
	# Unless that took back an undo which was complete, it has completed one, and the next takes it back.
	if ! cmp -s "$WORK/killed" "$WORK/before" || ! fingerprint | cmp -s "$WORK/after" -; then
		files_are before
		box undo "$BOX" --yes >/dev/null
		files_are after
	fi
	box undo "$BOX" --yes >/dev/null
	files_are before
	intact
}

# No round finds its image in the cache.
before_build() {
	project
	printf 'FROM %s\nRUN echo %s >/first\nRUN cp /first /second\n' "$BASE" "$ROUND" >Dockerfile
}
during_build() { exec box build --trust; }
after_build() {
	test "$(box run --rm --trust -- cat /second)" = "$ROUND" || fail 'the image is not the one asked for'
	intact
}

"$@"
