package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"box/box/fuzztest"
)

func TestParse(t *testing.T) {
	for _, tt := range []struct{ in, want string }{
		{`{"a": [1, 2,],}`, `{"a":[1,2]}`},
		{"// c\n{/* \" { */\"a\": 1} // no newline", `{"a":1}`},
		{`{"a": "http://x/*y*/"}`, `{"a":"http://x/*y*/"}`},
		{`{"a": "\"//", "b": "\\"}`, `{"a":"\"//","b":"\\"}`},
		{"{// caf\xe9\n}", `{}`},
		{"{// c\r\"a\": 1\r}", `{"a":1}`},
		{"{\u00a0\"a\": \"\u00a0\"}", "{\"a\":\"\u00a0\"}"},
		{"", "null"},
		{" // nothing\n", "null"},
		{strings.Repeat("[", 64) + strings.Repeat("]", 64), strings.Repeat("[", 64) + strings.Repeat("]", 64)},
	} {
		if v, err := Parse("f", []byte(tt.in)); err != nil || string(v.JSON()) != tt.want {
			t.Errorf("Parse(%q) = %s, %v; want %s", tt.in, v.JSON(), err, tt.want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for _, tt := range []struct{ in, want string }{
		{"{\n \"a\": 1\n \"b\": 2}", "f:3:2: "},
		{"{\r\n \"é\": tru}", "f:2:7: tru needs double quotes"},
		{`{a: 1}`, "f:1:2: a needs double quotes"},
		{"{\"a\": \"b\n}", "f:1:7: the string has no closing quote"},
		{`{"a": "C:\Users"}`, "f:1:7: the string holds a tab or a lone backslash"},
		{`{} /*/`, "f:1:4: the comment has no closing */"},
		{`{"a": 1`, "f:1:8: the file ends before"},
		{`{} {}`, "f:1:4: "},
		{strings.Repeat("[", 65), "f:1:65: values are nested more than 64 deep"},
		{"{}\x00\x00", "f: the file is not text"},
		{strings.Repeat(" ", MaxSize+1), "f: the file is larger than 1 MiB"},
	} {
		if _, err := Parse("f", []byte(tt.in)); err == nil || !strings.HasPrefix(err.Error(), tt.want) {
			t.Errorf("Parse(%.40q) = %v, want %q", tt.in, err, tt.want)
		}
	}
}

func TestEncodings(t *testing.T) {
	const text = "{\r\n\"a\": \"é𝄞\"}"
	inputs := []string{text, "\ufeff" + text}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			inputs = append(inputs, encoded)
		}
	}
	for _, in := range inputs {
		v, err := Parse("f", []byte(in))
		a := v.Get("a")
		if got := a.Wrap(errors.New(a.Text())); err != nil || got.Error() != "f:2:6: é𝄞" {
			t.Errorf("Parse(%q) gives %v, %v", in, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range fuzztest.Variants(`{"a": [1, "b", null,], /* c */} // d`, `{"a//": ["/*", -1.5e3, "\"\\", {"b": true}]}`, "\xff\xfe{\x00}\x00", `"\`, "{\r\"é\": x}") {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse("f", data)
		switch {
		case err != nil && !strings.HasPrefix(err.Error(), "f:"):
			t.Errorf("the error does not name the file: %v", err)
		case err == nil && !json.Valid(v.JSON()):
			t.Errorf("JSON() = %q, which is not JSON", v.JSON())
		}
		// Plain JSON means what it always does.
		var plain bytes.Buffer
		if json.Compact(&plain, data) == nil && utf8.Valid(data) && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth {
			if err != nil || !bytes.Equal(v.JSON(), plain.Bytes()) {
				t.Errorf("%q became %q, %v", data, v.JSON(), err)
			}
		}
	})
}
