//go:build linux

package guest

import (
	"slices"
	"testing"
)

func TestParseSockets(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 00000000:1538 00000000:0000 0A 00000000:00000000 00:00000000 00000000   999        0 101 1 0 100 0 0 10 0
   1: 0100007F:1538 0100007F:C000 01 00000000:00000000 00:00000000 00000000   999        0 102 1 0 100 0 0 10 0
   2: 00000000000000000000000000000000:18EB 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000 999 0 103 1
`
	want := []tcpSocket{{"socket:[101]", listening, 5432, 0}, {"socket:[102]", established, 5432, 49152}, {"socket:[103]", listening, 6379, 0}}
	if got := parseSockets(table); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
