//go:build linux

package checkpoint

import "testing"

// A stuckWatcher sees a change only when its mark is changed, so a test can tell from the record whether there was a scan.
type stuckWatcher struct {
	mark  string
	quiet bool
	// changed are the folders that it then names. Without any, it can't tell.
	changed []string
}

func (w *stuckWatcher) Quiet() bool { return w.quiet }

func (w *stuckWatcher) Since(earlier string) (string, []string, bool) {
	if earlier == w.mark {
		return w.mark, nil, w.mark != ""
	}
	return w.mark, w.changed, earlier != "" && w.changed != nil
}

func TestOnlyTheUsersEditsNarrowAScan(t *testing.T) {
	const edit = "touch a/b/new other/new"
	for _, tt := range []struct {
		name, between, during string
		changed               []string
		all                   bool
	}{
		{name: "between runs", between: edit, changed: []string{"a/b/"}},
		{name: "in a run", during: edit, changed: []string{"a/b/"}, all: true},
		{name: "in an ignored folder", between: edit, changed: []string{"a/b/", "ignored/"}, all: true},
		{name: "new ignore rules", between: edit + "; echo x >>.gitignore", changed: []string{"a/b/", ""}, all: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p, w := newProject(t, "a/b/file", "", "other/deep/file", "", ".gitignore", "ignored\n"), &stuckWatcher{"1", true, tt.changed}
			p.Watcher = w
			p.run("mkdir ignored")
			change := func(script string) {
				if p.sh(script); script != "" {
					w.mark = "2"
				}
			}
			change(tt.between)
			p.during(func() { change(tt.during) })
			p.equal([]bool{p.hasRecorded("a/b/new"), p.hasRecorded("other/deep/file"), p.hasRecorded("other/new")}, []bool{true, true, tt.all})
		})
	}
}

func TestWatcherSparesOnlyScansThatItIsSureOf(t *testing.T) {
	for _, tt := range []struct {
		name string
		// before comes before a first run, and after between that and the one that adds a file.
		before, after func(*project, *stuckWatcher)
		scans         bool
	}{
		{name: "nothing changed"},
		{name: "still quiet between runs", after: func(_ *project, w *stuckWatcher) { w.mark, w.quiet = "2", false }},
		{name: "it can't tell", before: func(_ *project, w *stuckWatcher) { w.mark = "" }, scans: true},
		{name: "never quiet", before: func(_ *project, w *stuckWatcher) { w.quiet = false }, scans: true},
		{name: "a hard link", before: func(p *project, _ *stuckWatcher) { p.sh("ln a ../outside") }, scans: true},
		{name: "a scan while processes ran", scans: true, after: func(p *project, w *stuckWatcher) {
			_, err := p.Mark(p.t.Context())
			p.must(err)
			w.quiet = false
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p, w := newProject(t, "a", "a\n"), &stuckWatcher{mark: "1", quiet: true}
			p.Watcher = w
			for _, step := range []func(*project, *stuckWatcher){tt.before, func(p *project, _ *stuckWatcher) { p.run("true") }, tt.after} {
				if step != nil {
					step(p, w)
				}
			}
			p.run("touch new")
			p.equal(p.hasRecorded("new"), tt.scans)
		})
	}
}

func TestWatcherLeavesRoomForOtherCauses(t *testing.T) {
	for name, change := range map[string]func(*project, *stuckWatcher){
		"a new mark":        func(_ *project, w *stuckWatcher) { w.mark = "2" },
		"the user's commit": func(p *project, _ *stuckWatcher) { p.epoch++ },
		"other excludes":    func(p *project, _ *stuckWatcher) { p.excludes = "*.log" },
		"another HEAD":      func(p *project, _ *stuckWatcher) { p.git("commit", "-q", "--allow-empty", "-m", "x"); p.sync() },
	} {
		p, w := newProject(t, "a", "a\n"), &stuckWatcher{mark: "1", quiet: true}
		p.Watcher = w
		p.during(func() { p.sh("touch new"); change(p, w) })
		if !p.hasRecorded("new") {
			t.Errorf("no scan after %s", name)
		}
	}
}

func TestOverlookedWriteGoesToWhoeverMadeIt(t *testing.T) {
	p, w := newProject(t, "users", "1\n", "earlier", "1\n", "later", "1\n"), &stuckWatcher{mark: "1", quiet: true}
	p.Watcher = w
	p.run("echo box >earlier")
	p.sh("echo mine >users")
	p.during(func() {
		p.sh("echo box >later")
		w.mark = "2"
	})
	p.equal(p.undo().Restore, []string{"earlier", "later"})
	p.equal(p.read("users"), "mine\n")
}

func (p *project) hasRecorded(path string) bool {
	m, err := p.readManifest()
	p.must(err)
	return m.at(path).exists()
}
