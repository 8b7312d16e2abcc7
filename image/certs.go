package image

import (
	"bytes"
	"encoding/asn1"
	"encoding/pem"
	"os"
	"slices"
)

// systemBundles are where distributions keep their CA certificates. The first file that has any is
// used.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt",                // Debian, Arch, Gentoo
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora, RHEL
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem", // openSUSE
	"/etc/ssl/cert.pem",      // Alpine
}

const certificateBlock = "CERTIFICATE"

// CABundle returns, as PEM, the certificates that the host trusts: the system's,
// and those in $SSL_CERT_FILE and $NODE_EXTRA_CA_CERTS. Whatever else those
// files hold, such as a key, is left out.
func CABundle() []byte {
	return caBundle(systemBundles, extraBundles()...)
}

// CASources returns the paths of all the files that [CABundle] may read.
func CASources() []string { return slices.Concat(systemBundles, extraBundles()) }

func extraBundles() []string {
	return []string{os.Getenv("SSL_CERT_FILE"), os.Getenv("NODE_EXTRA_CA_CERTS")}
}

func caBundle(system []string, extra ...string) []byte {
	var all [][]byte
	for _, path := range system {
		if all = readCertificates(path); len(all) > 0 {
			break
		}
	}
	for _, path := range extra {
		all = append(all, readCertificates(path)...)
	}
	var bundle bytes.Buffer
	seen := map[string]bool{}
	for _, der := range all {
		if !seen[string(der)] {
			seen[string(der)] = true
			_ = pem.Encode(&bundle, &pem.Block{Type: certificateBlock, Bytes: der}) // writing to memory can't fail
		}
	}
	return bundle.Bytes()
}

// readCertificates treats an unreadable file as empty, as TLS libraries do.
func readCertificates(path string) [][]byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := os.ReadFile(path)
	return certificates(text)
}

// certificates returns the DER of each certificate in a PEM text.
func certificates(text []byte) [][]byte {
	var all [][]byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == certificateBlock && isWellFormed(block.Bytes) {
			all = append(all, block.Bytes)
		}
	}
	return all
}

// isWellFormed checks a certificate's outer ASN.1 structure, because one broken entry makes OpenSSL and
// Java reject a whole bundle. Parsing with package x509 would slow every start, and would reject some
// old certificates that OpenSSL and Java accept.
func isWellFormed(der []byte) bool {
	var outline struct {
		Content, Algorithm asn1.RawValue
		Signature          asn1.BitString
	}
	rest, err := asn1.Unmarshal(der, &outline)
	return err == nil && len(rest) == 0
}
