//go:build linux

package box

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"box/proxy"
)

// maxReceiptFiles bounds what a box can make the host remember.
const maxReceiptFiles = 1_000_000

// A Receipt says what happened in a box between [Open] and [Box.Close].
type Receipt struct {
	Box     string `json:"box"`
	Engine  string `json:"engine"`
	Image   string `json:"image"`
	ImageID string `json:"image_id"`

	// These are about the last command. Limit is the key of the setting that it ran into, "timeout", or empty.
	Command    []string  `json:"command"`
	Started    time.Time `json:"started,omitzero"`
	Seconds    float64   `json:"seconds"`
	Status     int       `json:"status"`
	Limit      string    `json:"limit"`
	CPUSeconds float64   `json:"cpu_seconds"`
	PeakMemory int64     `json:"peak_memory_bytes"`

	Hosts   []Traffic `json:"hosts"`
	Refused []string  `json:"refused"`
	// Files has those of the project that changed, whether or not git ignores them.
	Files []ReceiptFile `json:"files"`
	// FilesIncomplete means that some folder was unreadable or too large.
	FilesIncomplete bool `json:"files_incomplete"`

	// FromGuest lists the keys whose values only the box's own PID 1 vouches for.
	FromGuest []string `json:"from_guest"`
}

// A ReceiptFile is a file that was added, modified or deleted.
type ReceiptFile struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

// Receipt is complete after Close. It is empty without [Options.Record].
func (b *Box) Receipt() Receipt {
	if b.recorder == nil {
		return Receipt{}
	}
	b.recorder.mu.Lock()
	defer b.recorder.mu.Unlock()
	return b.recorder.receipt
}

// A recorder fills in a receipt. A nil one does nothing.
type recorder struct {
	folder string
	before map[string]fileStamp
	log    *logCursor

	mu      sync.Mutex
	receipt Receipt
}

func newRecorder(c *claim, p *plan, run *running) *recorder {
	r := &recorder{folder: p.files, log: c.logFromNow()}
	r.receipt = Receipt{Box: c.name, Engine: c.rec.Engine, Image: run.Image.Name, ImageID: run.ImageID}
	r.before, r.receipt.FilesIncomplete = stampFiles(r.folder)
	return r
}

func (r *recorder) note(args []string, started time.Time, result Result) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.receipt
	c.Command, c.Started, c.Seconds = args, started.UTC(), time.Since(started).Seconds()
	c.Status, c.Limit, c.CPUSeconds, c.PeakMemory = result.Status, result.Limit, result.usage.CPU.Seconds(), result.usage.PeakMemory
	c.FromGuest = []string{"cpu_seconds", "peak_memory_bytes"}
	if c.Limit != limitTimeout {
		c.FromGuest = append(c.FromGuest, "status")
	}
	if c.Limit != limitTimeout && c.Limit != limitUpload {
		c.FromGuest = append(c.FromGuest, "limit")
	}
}

func (r *recorder) finish() {
	if r == nil {
		return
	}
	entries, _ := r.log.next()
	after, incomplete := stampFiles(r.folder)
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.receipt
	c.Hosts, c.Files, c.FilesIncomplete = traffic(entries), compareStamps(r.before, after), c.FilesIncomplete || incomplete
	for _, e := range entries {
		if e.Decision == proxy.Refused {
			c.Refused = append(c.Refused, e.Host)
		}
	}
	c.Refused = union(c.Refused)
}

// A fileStamp has the change time, which a program can't set.
type fileStamp struct {
	inode   uint64
	size    int64
	changed syscall.Timespec
}

func stampFiles(folder string) (stamps map[string]fileStamp, incomplete bool) {
	stamps = map[string]fileStamp{}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return stamps, true
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			incomplete = true
		case len(stamps) == maxReceiptFiles:
			incomplete = true
			return fs.SkipAll
		case path == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				stat := info.Sys().(*syscall.Stat_t)
				stamps[path] = fileStamp{stat.Ino, stat.Size, stat.Ctim}
			}
		}
		return nil
	})
	return stamps, incomplete
}

func compareStamps(before, after map[string]fileStamp) []ReceiptFile {
	files := []ReceiptFile{}
	for _, path := range union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		old, was := before[path]
		switch now, is := after[path]; {
		case !was:
			files = append(files, ReceiptFile{path, "added"})
		case !is:
			files = append(files, ReceiptFile{path, "deleted"})
		case old != now:
			files = append(files, ReceiptFile{path, "modified"})
		}
	}
	return files
}
