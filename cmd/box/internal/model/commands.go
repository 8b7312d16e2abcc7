//go:build linux

package model

// A choice is picked in proportion to its weight.
type choice[T any] struct {
	weight int
	value  T
}

// In a command, TOKEN is a new token, FILE one of the first commit's files, NEW
// a new name, and BRANCH a branch.
var userCommands = []choice[string]{
	// Edit.
	{10, "echo TOKEN >>FILE"},
	{3, "echo TOKEN >FILE"},
	{3, "echo TOKEN >NEW"},
	{1, "mkdir -p sub/NEW && echo TOKEN >sub/NEW/file"},
	{1, "rm -rf FILE sub"},
	{1, "git restore ."},
	// Stage.
	{3, "echo TOKEN >>FILE && git add -A"},
	{3, "echo TOKEN >>FILE && git add -A && echo TOKEN >FILE"},
	{1, "echo TOKEN >NEW && git add NEW && rm NEW"},
	{1, "git reset"},
	// Commit.
	{14, "echo TOKEN >>FILE && git add -A && git commit -m edit -m TOKEN"},
	{6, "echo TOKEN >NEW && git add NEW && git commit -m add -m TOKEN"},
	{2, "git commit -a --amend -m amend -m TOKEN"},
	{2, "git reset --hard HEAD~"},
	{1, "git reset --soft HEAD~"},
	{1, "git tag NEW -m TOKEN"},
	// Stash.
	{3, "git stash -u"},
	{3, "echo TOKEN >>FILE && git stash"},
	{3, "git stash pop"},
	{1, "git stash drop"},
	// Rebase and merge.
	{6, "git rebase --autostash BRANCH"},
	{4, "echo TOKEN >>FILE && git rebase --autostash BRANCH"},
	{2, "git rebase BRANCH"},
	{3, "git merge --autostash BRANCH"},
	{2, "git merge BRANCH"},
	{1, "git cherry-pick BRANCH"},
	// Switch.
	{4, "git switch BRANCH"},
	{2, "git switch -c NEW"},
	{2, "git switch -c NEW && git commit --allow-empty -m side -m TOKEN && git switch -"},
	{2, "git switch --detach && git commit --allow-empty -m detached -m TOKEN"},
	{1, "git branch -D BRANCH"},
	// Collect garbage.
	{2, "git gc --prune=now"},
	{2, "git reflog expire --expire=now --all && git gc --prune=now"},
	{4, "true"},
}

// endings end a merge, rebase or cherry-pick that has stopped.
var endings = []choice[string]{
	{3, "git add -A && { git rebase --continue || git commit --no-edit; }"},
	{2, "git rebase --abort || git merge --abort || git cherry-pick --abort"},
	{1, "git rebase --quit; git merge --quit; git cherry-pick --quit; git reset"},
}

// harmlessCommands discard nothing, so they can run in parallel, where the model
// could not tell whose fault a loss is. Each prints the tokens that it has saved.
var harmlessCommands = []choice[string]{
	{2, "true"},
	{2, "echo TOKEN >NEW && cat NEW"},
	// Two commits at once share COMMIT_EDITMSG, and git may give one the other's message. So this prints the real one.
	{5, "echo TOKEN >NEW && cat NEW && git add NEW && git commit -qm add -m TOKEN && git log -1 --format=%B"},
	{1, "git update-ref refs/heads/NEW $(git commit-tree -p HEAD -m side -m TOKEN HEAD:) && echo LAST"},
}

const (
	pushCommand  = "git push --force origin main"
	cloneCommand = "cd .. && rm -rf project && git clone -q origin project && git -C project branch other origin/other"
)

// firstCommits gives main and other a conflict.
const firstCommits = `
git init -q --bare --template= origin
git init -q --template= project && cd project
echo first | tee a b >c && git add . && git commit -qm first
git switch -qc other && echo other >>a && git commit -qam other
git switch -q main && echo main >>a && git commit -qam main
git remote add origin ../origin && git push -q origin main other && git gc -q`
