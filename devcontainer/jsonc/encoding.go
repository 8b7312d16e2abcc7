package jsonc

import (
	"bytes"
	"errors"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 returns data as UTF-8 with no byte-order mark and \n at each line's end.
func toUTF8(data []byte) ([]byte, error) {
	// A JSON file starts with an ASCII character, so without a byte-order mark, a zero in the first two
	// bytes means UTF-16.
	var withoutBOM transform.Transformer = transform.Nop
	switch {
	case len(data) < 2:
	case data[0] == 0:
		withoutBOM = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case data[1] == 0:
		withoutBOM = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(withoutBOM), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("the file is not text in UTF-8 or UTF-16")
	}
	text = bytes.TrimLeft(text, "\ufeff")
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
}
