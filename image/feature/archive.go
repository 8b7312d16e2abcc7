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

// maxStream leaves room for headers, which can be a bomb of their own.
const maxStream = maxSize + maxEntries*4096

// A link is an entry that stands for another in the same archive.
type link struct{ name, target string }

// readArchive reads a tar file. Publishers call both kinds .tgz, so only the
// contents say whether it is compressed.
func readArchive(data []byte) (tree, error) {
	var stream io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		var err error
		if stream, err = gzip.NewReader(stream); err != nil {
			return nil, damaged(err)
		}
	}
	archive := tar.NewReader(io.LimitReader(stream, maxStream))
	files, room := tree{}, int64(maxSize)
	var links []link
	for range maxEntries + 1 {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, copyLinked(files, links, room)
		} else if err != nil {
			return nil, damaged(err)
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
			if room -= header.Size; room < 0 {
				return nil, errTooLarge
			}
			content := make([]byte, header.Size)
			if _, err := io.ReadFull(archive, content); err != nil {
				return nil, damaged(err)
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

func damaged(err error) error {
	return fmt.Errorf("its archive is not a whole tar or tar.gz file: %w", err)
}

// copyLinked puts in each link's place the file that it leads to.
func copyLinked(files tree, links []link, room int64) error {
	// A link to a link waits for a later pass.
	for range maxLinks {
		var waiting []link
		for _, l := range links {
			target, ok := files[l.target]
			if !ok || target.mode.IsDir() {
				waiting = append(waiting, l)
			} else if room -= int64(len(target.data)); room < 0 {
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
