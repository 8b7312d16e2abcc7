//go:build linux

package box

import (
	"errors"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/image"
	"box/worktree/bounded"
)

const certificatesFolder = "certificates"

// writeCertificates gives the box those that the host trusts. Encoding them takes
// longer than starting a sandbox, so the results are kept until a source changes.
func (s state) writeCertificates() error {
	var versions []string
	for _, path := range image.CASources() {
		versions = append(versions, disk.Version(path))
	}
	cache := filepath.Join(s.cacheDir, certificatesFolder, digest(versions))
	var errs []error
	for name, encode := range map[string]func() []byte{
		caFile:     image.CABundle,
		javaCAFile: func() []byte { return image.JavaTrustStore(image.CABundle()) },
	} {
		kept, target := filepath.Join(cache, name), filepath.Join(s.file(etcFolder), name)
		// A box sees the file read-only, so a new one needs no copy of its own.
		if info, err := os.Lstat(kept); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= maxStateFile && os.Link(kept, target) == nil {
			continue
		}
		content, err := bounded.ReadFile(kept, maxStateFile)
		if err != nil || len(content) == 0 { // a crash can leave it empty
			content = encode()
			_ = os.MkdirAll(cache, 0o700)
			_ = disk.Replace(kept, content) // only speed depends on it
		}
		errs = append(errs, disk.Replace(target, content))
	}
	return errors.Join(errs...)
}
