//go:build linux

package worktree

import (
	"context"
	"strings"
	"testing"
	"time"
)

// traps fills the current repository's config and hooks with commands that leave a
// marker if they run.
const traps = `mark="touch $HOME/ran"; dir=$(git rev-parse --git-common-dir); mkdir -p $dir/hooks $dir/info
	for hook in reference-transaction post-index-change post-checkout pre-commit post-commit post-merge pre-auto-gc; do
		printf '#!/bin/sh\n%s\n' "$mark" >$dir/hooks/$hook; chmod +x $dir/hooks/$hook
	done
	echo '* filter=x merge=x diff=x' >$dir/info/attributes
	for key in core.pager core.sshCommand core.alternateRefsCommand filter.x.clean filter.x.smudge merge.x.driver \
		diff.x.textconv diff.external gpg.program hook.x.command core.fsmonitor; do git config $key "$mark"; done
	git config commit.gpgSign true; git config log.showSignature true; git config hook.x.event reference-transaction
`

func (f *fixture) wantNoMarker() {
	f.t.Helper()
	equal(f.t, f.host("test -e ~/ran || echo none"), "none")
}

// everything calls the methods that box's commands call. They may fail, but must not hang.
func (f *fixture) everything() {
	ctx, cancel := context.WithTimeout(f.t.Context(), 15*time.Second)
	defer cancel()
	_, _ = f.Collect(ctx)
	_, _ = f.Status(ctx)
	_, _ = f.Uncommitted(ctx)
	if _, load, err := f.Tracked(ctx, ""); err == nil {
		_, _ = load()
	}
	_, _ = f.Sync(ctx)
	_, _ = f.Collect(ctx)
	_, _ = f.Discard(ctx)
	must(f.t, ctx.Err())
}

func TestWhateverTheBoxDoesToItsGit(t *testing.T) {
	const others = `git for-each-ref | grep -v -e /box/ -e heads/main; git stash list; git worktree list | grep -c second
		cat .git/config ../outside/*; ls .git/hooks; git merge-base --is-ancestor old main; git fsck --no-dangling; git status >/dev/null`
	for name, script := range map[string]string{
		"config and hooks": traps,
		"commondir":        "git init -q evil; (cd evil; " + traps + "); echo $PWD/evil/.git >$G/commondir",
		"alternates":       "echo $HOME/outside >$G/objects/info/alternates",
		"pointer":          "git init -q evil; (cd evil; " + traps + "); ! echo 'gitdir: evil/.git' >.git; ! mv .git gone",
		"refs":             "git stash clear; git branch -f old; git tag -d v1; git replace HEAD~ HEAD~2; git update-ref refs/box/b/pin HEAD; git worktree prune",
		"symlinks":         "cd $G; for n in index packed-refs config; do ln -sf ~/outside/file $n; done; rm -r info logs; ln -s ~/outside info; ln -s ~/outside logs",
		"objects link":     "rm -rf $G/objects; ln -s ~/outside $G/objects",
		"fifo HEAD":        "rm $G/HEAD; mkfifo $G/HEAD",
		"fifo index":       "rm $G/index; mkfifo $G/index",
		"fifo objects":     `for n in $G/objects/??/*; do rm -f $n; mkfifo $n; done`,
		"wrong content":    `for n in $G/objects/??/*; do cat $n >/tmp/x; done; for n in $G/objects/??/*; do rm -f $n; cp /tmp/x $n; done`,
		"host's objects":   `! touch /.box/objects/*/x`,
		"deleted":          "find $G/ -mindepth 1 -delete",
		"deleted and new":  "find $G/ -mindepth 1 -delete; git --git-dir=$G init -q; git config core.bare false; commit x",
	} {
		t.Run(name, func(t *testing.T) {
			const setup = `repo; git branch old; git tag v1; echo x >one; git stash -q; git worktree add -q --detach ../second
				mkdir ../outside; echo kept >../outside/file`
			eachKind(t, setup, func(t *testing.T, f *fixture) {
				before := f.host(others)
				f.mounted("G=$(git rev-parse --absolute-git-dir); commit a\n" + script)
				f.everything()
				equal(t, f.host(others), before)
				f.wantNoMarker()
			})
		})
	}
}

func TestBadObjectsAreRefused(t *testing.T) {
	for name, script := range map[string]string{
		".git entry": `tree=$(printf '100644 blob %s\t.git\n' $(git rev-parse :one) | git mktree); id=$(git commit-tree -p HEAD -m x $tree)`,
		"time zone":  `id=$(git cat-file commit HEAD | sed 's/+0000/+0/' | git hash-object -t commit -w --literally --stdin)`,
		"lost blob":  `commit a; id=HEAD; rm -f .git/objects/$(git rev-parse :a | sed 's|..|&/|')`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newBox(t, "TZ=UTC repo")
			f.mounted(script + "; git update-ref HEAD $id")
			before := f.host("find .git -type f -exec cksum {} + | sort")
			_, err := f.Collect(t.Context())
			equal(t, err != nil, true)
			equal(t, f.host("find .git -type f -exec cksum {} + | sort"), before)
			f.wantCommits(1)
		})
	}
}

func TestDownloadedProjectRunsNothing(t *testing.T) {
	eachKind(t, "repo; seq 9 >one; git commit -qam lines; git config remote.x.promisor true; git config remote.x.url \"ext::touch $HOME/ran\"; "+traps+
		"echo '* !filter\ntwo filter=x' >>.git/info/attributes", // a change to a filtered file would stay in the box
		func(t *testing.T, f *fixture) {
			f.run("commit a")
			f.run("git checkout -qb side; sed -i s/1/x/ one; git commit -qam b; touch c")
			other := f.Private
			other.Name, other.Dir, other.Worktree = "other", f.Dir+"2", true
			must(t, other.AddWorktree(t.Context(), "main"))
			f.host("sed -i s/9/y/ ../state2/files/one")
			must(t, other.CommitAll(t.Context(), "other"))
			for _, p := range []Private{f.Private, other} {
				_, err := p.Merge(t.Context())
				must(t, err)
			}
			equal(t, f.host("xargs <one"), "x 2 3 4 5 6 7 8 y")
			f.everything()
			f.wantNoMarker()
		})
}

func TestNestedRepositoryStaysOutOfTheIndex(t *testing.T) {
	const nested = "mkdir n; (cd n; repo); git add n; "
	for _, finish := range []string{"", "git commit -qm n; "} {
		eachKind(t, "repo", func(t *testing.T, f *fixture) {
			notice := f.run(nested + finish + "cd n; echo eno >one; " + traps)
			if !f.Worktree {
				contains(t, notice, "nested repository")
			}
			_, err := f.Merge(t.Context())
			equal(t, err != nil, finish != "" && !f.Worktree)
			f.host("git status; git -C " + f.Files() + " status")
			f.everything()
			f.wantNoMarker()
		})
	}
}

func TestWhatTheHostObeysIsReadOnly(t *testing.T) {
	for _, tt := range []struct{ name, setup, refused string }{
		{"husky", "repo; mkdir -p .husky/_; git config core.hooksPath .husky/_", "! mv .husky x"},
		{"hooks to come", "repo; git config core.hooksPath tools/hooks", "! mv tools/hooks x; ! mv tools x; touch tools/other"},
		{"linked hook", "repo; ln -s ../../one .git/hooks/pre-commit", "! echo x >one; ! rm one"},
		{"include", "repo; mkdir c; git config -f c/a include.path b; touch c/b; git config include.path ../c/a", "! echo x >c/a; ! echo x >c/b; ! mv c x"},
		{"submodule", submodule, "! rm lib/up/.git; ! mv lib/up x; ! mv lib x; touch lib/up/new"},
		{"unused submodule", submodule + "; git submodule -q deinit lib/up", "! git init lib/up"},
		{"embedded repository", "repo; mkdir n; (cd n; repo); git add n 2>&1", "! git -C n config a.b c; ! mv n x"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newBox(t, tt.setup)
			// The shell does not stop at a failed "!".
			script := ""
			for command := range strings.SplitSeq(tt.refused, "; ") {
				script += command + " || exit 1\n"
			}
			f.mounted(script + "git status")
			f.wantNotice("")
		})
	}
	for _, missing := range []string{"git config include.path ../missing", "ln -s ../../missing .git/hooks/pre-commit"} {
		f := newBox(t, "repo; "+missing)
		f.sync()
		f.wantNotice("missing, which can't be made read-only")
	}
}

func TestConfigIsTheBoxsOwn(t *testing.T) {
	f := newBox(t, sparse)
	f.sync()
	before := f.host("git config a.b host; cat .git/config")
	f.run("git config a.b box; git init -q --bare /tmp/r; git remote add r /tmp/r; git push -qu r main")
	equal(t, f.host("cat .git/config; git config a.c d; find .git -name '*.lock'"), before)
}

func TestFIFOsInTheProject(t *testing.T) {
	f := newBox(t, "repo")
	f.run("commit a; touch b; git add b; rm one; mkfifo .gitattributes .gitignore one")
	equal(t, f.host("rm .gitattributes .gitignore; subjects"), "a two one")

	eachKind(t, "repo", func(t *testing.T, f *fixture) {
		f.run("git checkout -qb box/unfollowed; commit a; touch b; mkfifo .gitattributes .gitignore")
		_, err := f.Merge(t.Context())
		equal(t, err == nil, f.Worktree)
		equal(t, f.CommitAll(t.Context(), "x") != nil, true)
		f.everything()
	})
}
