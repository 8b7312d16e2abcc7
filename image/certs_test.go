package image

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func newCertificate(t *testing.T, name string) (certificate, key string) {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCABundle(t *testing.T) {
	a, key := newCertificate(t, "a.test")
	b, _ := newCertificate(t, "b.test")
	file := func(content string) string { return tempFile(t, content) }
	for _, tt := range []struct {
		name          string
		system, extra []string
		want          string
	}{
		{"nothing", nil, []string{"", t.TempDir()}, ""},
		{"the first system bundle", []string{"/missing", file(""), file(a), file(b)}, nil, a},
		{"duplicates", []string{file(a)}, []string{file(b + a), file(b)}, a + b},
		{"keys and comments", nil, []string{file("# secret\n" + key + a)}, a},
		{"a key labelled as a certificate", nil, []string{file(strings.ReplaceAll(key, "PRIVATE KEY", "CERTIFICATE") + a)}, a},
		{"no last newline", []string{file(strings.TrimSpace(a))}, []string{file(b)}, a + b},
	} {
		if got := caBundle(tt.system, tt.extra...); string(got) != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}

	t.Setenv("SSL_CERT_FILE", file(a))
	t.Setenv("NODE_EXTRA_CA_CERTS", file(b))
	if !bytes.HasSuffix(CABundle(), []byte(a+b)) {
		t.Error("CABundle() lacks the certificates that the environment names")
	}
}

func TestJavaTrustStore(t *testing.T) {
	a, key := newCertificate(t, "a.test")
	b, _ := newCertificate(t, "b.test")
	store := JavaTrustStore([]byte(a + key + b))
	if !bytes.Equal(store, JavaTrustStore([]byte(a+b))) {
		t.Error("the same certificates gave different stores")
	}
	if !bytes.HasPrefix(store, []byte("\xfe\xed\xfe\xed\x00\x00\x00\x02\x00\x00\x00\x02")) {
		t.Errorf("the store starts with %x", store[:12])
	}

	if _, err := exec.LookPath("keytool"); err != nil {
		t.Skip("needs Java's keytool")
	}
	for _, password := range [][]string{nil, {"-storepass", "changeit"}} {
		args := append([]string{"-list", "-rfc", "-keystore", tempFile(t, string(store))}, password...)
		out, err := exec.CommandContext(t.Context(), "keytool", args...).CombinedOutput()
		if err != nil || len(certificates(out)) != 2 {
			t.Errorf("keytool %q: %v\n%s", args, err, out)
		}
	}
}
