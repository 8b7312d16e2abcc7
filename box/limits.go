//go:build linux

package box

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/proxy"
)

// The limits that the host sees for itself.
const (
	limitTimeout = "timeout"
	limitUpload  = "upload"
)

// limitHit names the limit behind a guest's word for a failure, or in the proxy's log.
func (s Settings) limitHit(cause guest.Cause, log []proxy.Entry) (key string, err error) {
	hit := func(key string, double string, format string, args ...any) (string, error) {
		flag := "--" + strings.ReplaceAll(key, "_", "-")
		return key, problem(fmt.Sprintf("raise it with %s, as in %[1]s %s", flag, double), format, args...)
	}
	switch cause {
	case guest.CauseMemory:
		return hit("memory", (2 * s.Memory).String(), "the memory limit of %s killed a process", s.Memory)
	case guest.CauseMemoryLikely:
		return hit("memory", (2 * s.Memory).String(), "the command probably hit the memory limit of %s", s.Memory)
	case guest.CausePids:
		return hit("pids", fmt.Sprint(2*s.Pids), "the command hit the limit of %d processes", s.Pids)
	case guest.CausePidsLikely:
		return hit("pids", fmt.Sprint(2*s.Pids), "the command probably hit the limit of %d processes", s.Pids)
	case guest.CauseCPUTime:
		return hit("cpu_time", (2 * s.CPUTime).String(), "the command used up its %s of CPU time", s.CPUTime)
	case guest.CauseFileSize:
		return hit("file_size", (2 * s.FileSize).String(), "the command hit the file size limit of %s", s.FileSize)
	case guest.CauseFileSizeLikely:
		return hit("file_size", (2 * s.FileSize).String(), "the command probably hit the file size limit of %s", s.FileSize)
	}
	if i := slices.IndexFunc(log, proxy.Entry.OverQuota); i >= 0 {
		return hit(limitUpload, (2 * s.Upload).String(), "the upload limit of %s cut off %s", s.Upload, log[i].Host)
	}
	return "", nil
}

// tellLimits spares a loop of throwaway boxes the same line each time, unless a limit was asked for.
func (c *claim) tellLimits(p *plan, enforced guest.Enforcement) {
	notices, usual := limitNotices(p.settings, enforced), defaultSettings()
	if s := p.settings; p.Remove && len(notices) > 0 && s.Memory == usual.Memory && s.Pids == usual.Pids && s.CPUs == 0 {
		mark := filepath.Join(c.cacheDir, "told", digest(append(notices, c.rec.Engine)))
		if disk.Version(mark) != "" {
			return
		}
		writeCache(mark, notices)
	}
	c.tell(p.Reporter, notices...)
}

// limitNotices says what stands in for limits that the engine does not enforce.
func limitNotices(s Settings, enforced guest.Enforcement) []string {
	var gaps []string
	if !enforced.Memory {
		gaps = append(gaps, fmt.Sprintf("--memory %s is an rlimit on each process", s.Memory))
	}
	if !enforced.Pids {
		gaps = append(gaps, fmt.Sprintf("--pids %d is an rlimit", s.Pids))
	}
	if !enforced.CPUs {
		gaps = append(gaps, fmt.Sprintf("--cpus %v is not enforced", s.CPUs))
	}
	if len(gaps) == 0 {
		return nil
	}
	return []string{"the engine can't set cgroup limits here: " + strings.Join(gaps, ", ") + " (see: box doctor)"}
}
