package envfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"box/worktree/hint"
)

func TestParse(t *testing.T) {
	t.Setenv("OF_HOST", "made-up")
	given := func(name string) (string, bool) { return "outer", name == "GIVEN" }
	for _, tt := range []struct{ text, pairs, unset string }{
		{"# note\n\nexport B = two words # note\nA=1\nA=a#b\nEMPTY=", "A=a#b|B=two words|EMPTY=", ""},
		{`A='$B "c"'` + "\n" + `B="x\ny"` + "\nC=\"two\nlines\"", "A=$B \"c\"|B=x\ny|C=two\nlines", ""},
		{"A=1\nB=${A}2$A\nC=$GIVEN\nGIVEN", "A=1|B=121|C=outer|GIVEN=outer", ""},
		{"A=${X:-one}\nB=${Y-two}\nC=${Z+three}", "A=one|B=two|C=", ""},
		{"A=[${OF_HOST}]\nOF_HOST", "A=[]", "OF_HOST"},
		{"", "", ""},
	} {
		pairs, unset, err := Parse(".env", []byte(tt.text), given)
		if err != nil || strings.Join(pairs, "|") != tt.pairs || strings.Join(unset, "|") != tt.unset {
			t.Errorf("Parse(%q) = %q, %q, %v; want %q, %q", tt.text, pairs, unset, err, tt.pairs, tt.unset)
		}
	}
}

func TestParseAsEditorsSave(t *testing.T) {
	const text = "A=é\nB=\"two\nlines\"\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, crlf, "\ufeff" + crlf, utf16, strings.TrimSpace(text), strings.ReplaceAll(text, "\n", "\r")} {
		if pairs, _, err := Parse(".env", []byte(saved), nil); err != nil || !slices.Equal(pairs, []string{"A=é", "B=two\nlines"}) {
			t.Errorf("Parse(%q) = %q, %v", saved, pairs, err)
		}
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	doubling := "V0=made-up\n"
	for i := range 64 {
		doubling += fmt.Sprintf("V%d=$V%d$V%[2]d\n", i+1, i)
	}
	for text, want := range map[string]string{
		"A=1\n\nmade-up/key\n":            ".env:3: not NAME=VALUE",
		"A=1\nmade-up key=1\n":            ".env:2: not NAME=VALUE",
		"A=\"made-up\nB=2\n":              "never closed",
		"A=made-up${\n":                   "closing }",
		"A=${B:?made-up}":                 "needs a value for B",
		"=made-up":                        "no valid name",
		`A="made-up\0000"`:                "NUL",
		"A\x00=\x00made-up":               "not text",
		doubling:                          "too much text",
		"A=" + strings.Repeat("${", 4000): "too many",
	} {
		_, _, err := Parse(".env", []byte(text), nil)
		if hint.Of(err) == "" || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "made-up") {
			t.Errorf("Parse(%.40q) gives %v, want %q", text, err, want)
		}
	}
}
