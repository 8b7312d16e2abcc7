package proxy

import (
	"io"
	"sync"
)

const (
	smallBuffer = 16 << 10
	largeBuffer = 256 << 10
	// bulkAfter is how many bytes a tunnel carries before it is worth splicing through a kernel pipe.
	bulkAfter = 256 << 10
	// maxBulk bounds the large buffers and the pipes in use. Each pipe is 1 MiB,
	// and once a user has 64 MiB of them Linux shrinks all that user's new pipes.
	maxBulk = 16
)

var (
	smallBuffers = sync.Pool{New: func() any { return new([smallBuffer]byte) }}
	largeBuffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}
)

// A copier lets up to maxBulk transfers at a time use a large buffer or a kernel pipe. The others get a
// small buffer. It implements [net/http/httputil.BufferPool].
type copier struct{ bulk chan struct{} }

func newCopier() copier { return copier{make(chan struct{}, maxBulk)} }

func (c copier) tryBulk() bool {
	select {
	case c.bulk <- struct{}{}:
		return true
	default:
		return false
	}
}

func (c copier) Get() []byte {
	if c.tryBulk() {
		return largeBuffers.Get().(*[largeBuffer]byte)[:]
	}
	return smallBuffers.Get().(*[smallBuffer]byte)[:]
}

func (c copier) Put(buffer []byte) {
	if len(buffer) == smallBuffer {
		smallBuffers.Put((*[smallBuffer]byte)(buffer))
		return
	}
	largeBuffers.Put((*[largeBuffer]byte)(buffer))
	<-c.bulk
}

// copy is like [io.Copy], but splices only after the stream has carried bulkAfter bytes.
func (c copier) copy(dst io.Writer, src io.Reader) (written int64, err error) {
	buffer := smallBuffers.Get().(*[smallBuffer]byte)
	defer smallBuffers.Put(buffer)
	for {
		// The wrapper hides ReadFrom, which would splice.
		n, err := io.CopyBuffer(struct{ io.Writer }{dst}, io.LimitReader(src, bulkAfter), buffer[:])
		if written += n; err != nil || n < bulkAfter {
			return written, err
		}
		if c.tryBulk() {
			n, err = io.Copy(dst, src)
			<-c.bulk
			return written + n, err
		}
	}
}
