package feature

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// maxStream limits the decompressed archive, including its tar headers, which can be huge too.
const maxStream = maxSize + maxEntries*4096

// A link is a hard link or symlink to another entry in the same archive.
type link struct{ name, target string }

// readArchive reads a tar file, gzipped or not. Publishers name both kinds .tgz, so it goes by the
// contents.
func readArchive(data []byte) (tree, error) {
	var stream io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		var err error
		if stream, err = gzip.NewReader(stream); err != nil {
			return nil, damagedArchive(err)
		}
	}
	archive := tar.NewReader(io.LimitReader(stream, maxStream))
	files, remaining := tree{}, int64(maxSize)
	var links []link
	for range maxEntries + 1 {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, copyLinked(files, links, remaining)
		} else if err != nil {
			return nil, damagedArchive(err)
		}
		name := path.Clean(header.Name)
		if name == "." || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if !fs.ValidPath(name) || len(name) > maxPath {
			return nil, fmt.Errorf("its archive holds %.80q, which is not a path inside it", header.Name)
		}
		switch header.Typeflag {
		case tar.TypeDir:
			err = files.add(name, folderEntry)
		case tar.TypeReg:
			if remaining -= header.Size; remaining < 0 {
				return nil, errTooLarge
			}
			content := make([]byte, header.Size)
			if _, err := io.ReadFull(archive, content); err != nil {
				return nil, damagedArchive(err)
			}
			err = files.add(name, regular(header.FileInfo().Mode(), content))
		case tar.TypeLink, tar.TypeSymlink:
			target := path.Clean(header.Linkname)
			if header.Typeflag == tar.TypeSymlink && !path.IsAbs(target) {
				target = path.Join(path.Dir(name), target)
			}
			links = append(links, link{name, target})
		default:
			err = fmt.Errorf("%q in its archive is a device or another special file", name)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errTooMany
}

func damagedArchive(err error) error {
	return fmt.Errorf("its archive is not a whole tar or tar.gz file: %w", err)
}

// copyLinked replaces each link with a copy of the file that it points to.
func copyLinked(files tree, links []link, remaining int64) error {
	// A link to a link waits for a later pass.
	for range maxLinks {
		var waiting []link
		for _, l := range links {
			target, ok := files[l.target]
			if !ok || target.mode.IsDir() {
				waiting = append(waiting, l)
			} else if remaining -= int64(len(target.data)); remaining < 0 {
				return errTooLarge
			} else if err := files.add(l.name, target); err != nil {
				return err
			}
		}
		if links = waiting; len(links) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the link %q does not lead to a file in its archive", links[0].name)
}
