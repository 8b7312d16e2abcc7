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

	"box/box/internal/egress"
	"box/box/internal/lifecycle"
	"box/box/internal/lists"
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

// A recorder fills in a receipt.
type recorder struct {
	folder string
	before map[string]fileStamp
	log    *egress.LogReader

	mu      sync.Mutex
	receipt Receipt
}

func newRecorder(s *lifecycle.Session) *recorder {
	r := &recorder{folder: s.Files, log: egress.LogFromNow(s.Box)}
	r.receipt = Receipt{Box: s.Box.Name, Engine: s.Engine, Image: s.Running.Image.Name, ImageID: s.Running.ImageID}
	r.before, r.receipt.FilesIncomplete = stampFiles(r.folder)
	return r
}

func (r *recorder) note(args []string, result lifecycle.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.receipt
	c.Command, c.Started, c.Seconds = args, result.Started.UTC(), time.Since(result.Started).Seconds()
	c.Status, c.Limit, c.CPUSeconds, c.PeakMemory = result.Status, result.Limit, result.Usage.CPU.Seconds(), result.Usage.PeakMemory
	c.FromGuest = []string{"cpu_seconds", "peak_memory_bytes"}
	if c.Limit != lifecycle.LimitTimeout {
		c.FromGuest = append(c.FromGuest, "status")
	}
	if c.Limit != lifecycle.LimitTimeout && c.Limit != lifecycle.LimitUpload {
		c.FromGuest = append(c.FromGuest, "limit")
	}
}

func (r *recorder) finish() {
	entries, _ := r.log.Next()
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
	c.Refused = lists.Union(c.Refused)
}

// A fileStamp differs after any write. It has the change time, which unlike the modification time a program can't set.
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
	for _, path := range lists.Union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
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
