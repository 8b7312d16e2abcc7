//go:build linux

package worktree

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxReduced is the most commits to pass to git merge-base --independent, whose
// running time is quadratic.
const maxReduced = 100

// pins describes one repository's pin. The pin is a single commit. Its parents are the
// pinned commits, and its subfolders are the trees of the pinned indexes.
type pins struct {
	Commit  string   `json:"commit"`
	Tips    []string `json:"tips"` // every tip that pin was asked to keep
	Parents []string `json:"parents"`
	Trees   []string `json:"trees"`
	Staged  string   `json:"staged"`
}

// loadPins returns the pins by module. Losing the file is safe: the old pin then
// becomes a parent of the next one.
func (p Private) loadPins() map[string]pins {
	var all map[string]pins
	if loadJSON(p.pinsFile(), &all) != nil || all == nil {
		return map[string]pins{}
	}
	return all
}

func (s *syncer) pinSnapshot(ctx context.Context, name string, host *repository, now snapshot) error {
	h, err := s.read(ctx, host)
	if err != nil {
		return err
	}
	return s.pin(ctx, name, h, now.Refs.tips(), &now.index)
}

// pin keeps the host's git gc from pruning tips and the blobs staged in ix, which may
// be nil. It runs git only if something is not pinned yet. The caller must hold the
// box's lock.
func (p Private) pin(ctx context.Context, module string, h *checkout, tips []string, ix *index) error {
	if p.Name == "" {
		return nil
	}
	all := p.loadPins()
	held := all[module]
	if current := h.refs[p.pinRef()]; current != held.Commit {
		// The pin ref was lost or changed. Don't pin its old tips again, because
		// verify would take that as proof that the host has them.
		tips, held = unique(tips, []string{current}), pins{}
	}
	tips = without(unique(tips), held.Tips)
	if ix != nil && (ix.staged == held.Staged || len(ix.entries) == 0) {
		ix = nil
	}
	if len(tips) == 0 && ix == nil {
		return nil
	}
	s, err := p.hostScratch(h)
	if err != nil {
		return err
	}
	defer s.close()
	tree, err := held.addTips(ctx, s, tips, h.head())
	if err != nil {
		return err
	}
	// An index that equals HEAD's tree needs no pin. It also gives HEAD's listing
	// without a git ls-tree.
	clean := ix != nil && ix.lists(tree, s.format)
	if clean {
		held.Staged = ix.staged
	} else if ix != nil {
		if err := held.addIndex(ctx, s, *ix, h.partial()); err != nil {
			return err
		}
	}
	if held.Commit, err = held.write(s, p.Name); err != nil {
		return err
	}
	if err := h.publish(s); err != nil {
		return err
	}
	if err := h.setRef(ctx, p.pinRef(), held.Commit, "box: pin"); err != nil {
		return err
	}
	if clean && module == "." {
		p.saveListing(h.head(), ix.listing())
	}
	all[module] = held
	return saveJSON(p.pinsFile(), all)
}

// addTips adds tips to the pin. If head is one of them, it returns the tree of head.
func (held *pins) addTips(ctx context.Context, s *scratch, tips []string, head string) (tree string, err error) {
	if len(tips) == 0 {
		return "", nil
	}
	questions := strings.Join(tips, "^{commit}\n") + "^{commit}\n"
	if slices.Contains(tips, head) {
		questions += head + "^{commit}^{tree}\n"
	}
	out, err := s.run(ctx, questions, "cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer")
	if err != nil {
		return "", err
	}
	var commits []string
	for line := range strings.Lines(out) {
		switch id, kind, _ := strings.Cut(line, " "); kind {
		case "commit\n":
			commits = append(commits, id)
		case "tree\n":
			tree = id
		}
	}
	held.Tips, held.Parents = unique(held.Tips, tips), unique(held.Parents, commits)
	if n := len(held.Parents); n > 1 && n <= maxReduced {
		if out, err := s.run(ctx, "", append([]string{"merge-base", "--independent"}, held.Parents...)...); err == nil {
			held.Parents = unique(strings.Fields(out))
		}
	}
	return tree, nil
}

func (held *pins) addIndex(ctx context.Context, s *scratch, ix index, partial bool) error {
	if err := ix.copyTo(s.dir); err != nil {
		return err
	}
	args := []string{"write-tree"}
	if partial {
		args = append(args, "--missing-ok")
	}
	// write-tree fails for an index with conflicts or missing blobs. Such an index
	// must not be pinned.
	if tree, err := s.line(ctx, "", args...); err == nil {
		held.Trees = unique(held.Trees, []string{tree})
	}
	held.Staged = ix.staged
	return ctx.Err()
}

func (held *pins) write(s *scratch, name string) (string, error) {
	var text []byte
	for _, tree := range slices.Sorted(slices.Values(held.Trees)) {
		id, err := hex.DecodeString(tree)
		if err != nil {
			return "", err
		}
		text = fmt.Appendf(text, "40000 %s\x00%s", tree, id)
	}
	tree, err := s.writeObject("tree", text)
	if err != nil {
		return "", err
	}
	return s.writeCommit(tree, held.Parents, "box: keep what "+name+" borrows")
}

// writeCommit makes a commit with box as its author, without starting git.
func (s *scratch) writeCommit(tree string, parents []string, message string) (string, error) {
	text := fmt.Appendf(nil, "tree %s\n", tree)
	for _, parent := range parents {
		text = fmt.Appendf(text, "parent %s\n", parent)
	}
	const who = "box <box@localhost> %[1]d +0000"
	text = fmt.Appendf(text, "author "+who+"\ncommitter "+who+"\n\n%[2]s\n", time.Now().Unix(), message)
	return s.writeObject("commit", text)
}
