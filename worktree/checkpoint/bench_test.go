//go:build linux

package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkAgainstGitStatus reports the median time of each call, and its ratio
// to a real git status in the same loop. Run it with -benchtime 20x.
func BenchmarkAgainstGitStatus(b *testing.B) {
	for _, size := range [][2]int{{100, 0}, {50_000, 0}, {50_000, 100_000}} {
		files, ignored := size[0], size[1]
		b.Run(fmt.Sprintf("files=%d/ignored=%d", files, ignored), func(b *testing.B) {
			p := newProject(b, ".gitignore", "*.o\n*.py[cod]\nout/\n")
			name := func(i int) string { return fmt.Sprintf("pkg%d/dir%d/file%d.go", i/1000, i/20, i) }
			body := strings.Repeat("a line of source code, more or less\n", 55)
			for i := range files {
				p.write(name(i), fmt.Sprintln(i)+body)
			}
			for i := range ignored {
				p.write("out/"+name(i), "")
			}
			time.Sleep(time.Second) // otherwise git treats the index entries as racily clean
			p.commit()
			p.git("repack", "-adq", "--window=0")

			times := map[string][]time.Duration{}
			measure := func(what string, err func() error) {
				start := time.Now()
				p.must(err())
				times[what] = append(times[what], time.Since(start))
			}
			ctx := b.Context()
			begin, end := func() error { return p.Begin(ctx) }, func() error { return p.End(ctx) }
			measure("first", begin)
			p.must(end())
			for round := 0; b.Loop(); round++ {
				p.run("true") // rereads the files that were too new for the stat cache
				measure("status", p.command("git", "status", "--porcelain").Run)
				measure("begin", begin)
				measure("end", end)
				p.must(begin())
				for i := range 20 {
					p.write(name(i*files/20), fmt.Sprintln("round", round)+body)
				}
				measure("end-edited", end)
				measure("changes", func() error { _, err := p.Changes(ctx, ""); return err })
			}
			median := func(what string) float64 {
				slices.Sort(times[what])
				return times[what][len(times[what])/2].Seconds()
			}
			b.ReportMetric(0, "ns/op")
			for what := range times {
				b.ReportMetric(1000*median(what), what+"-ms")
				if what != "status" {
					b.ReportMetric(median(what)/median("status"), what+"/status")
				}
			}
		})
	}
}
