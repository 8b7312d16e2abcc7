//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"
)

const (
	image           = "localhost/bench"
	certificateFile = "/etc/bench.pem"
	tinyproxyURL    = "http://127.0.0.1:8888"
)

// Like box's proxy, tinyproxy takes 1,024 clients and logs each connection to a file.
const tinyproxyConfig = `Listen 127.0.0.1
Port 8888
MaxClients 1024
Timeout 600
LogLevel Connect
LogFile "/tmp/tinyproxy.log"
`

const imageScript = `cd "$1"
mkdir -p bin root tmp
cp /bin/busybox bin/
for applet in $(bin/busybox --list); do [ -e "bin/$applet" ] || ln -s busybox "bin/$applet"; done
cp "$BOX_E2E_BIN/bench" "$(command -v tinyproxy)" bin/
cp --parents --dereference $(ldd bin/tinyproxy | grep -o '/[^ ]*') .
echo root:x:0:0::/root:/bin/sh >etc/passwd
echo root:x:0: >etc/group
chmod -R a+rX . && chmod 1777 tmp
tar --owner=0 --group=0 -c . | "$2" import --change 'ENV PATH=/bin' - "$3"`

// makeImage imports the one image that box and all its peers run: busybox, tinyproxy and this program.
func (l *lab) makeImage(certificate []byte) error {
	root := filepath.Join(l.home, "image")
	return errors.Join(
		os.MkdirAll(root+"/etc", 0o700),
		os.WriteFile(root+certificateFile, certificate, 0o600),
		os.WriteFile(root+"/etc/tinyproxy.conf", []byte(tinyproxyConfig), 0o600),
		l.run("sh", "-ec", imageScript, "sh", root, l.engine, image))
}
